path: null  # a file or a folder; null: the task's built-in example
slices: null  # [0,1] or 10:20; null: all
added_noise: 0.0  # deviation of each real component, for an image whose peak is 1
