path: null  # a file or a folder; null: the task's built-in example
slices: null  # 3, [0,1] or "10:20", in each scan; null: all
acquisition: null  # fastMRI types to keep, such as [AXT2]; files that state none are kept
count: null  # how many of those slices to draw, over all scans; null: all
draw_seed: 0  # decides that draw, whatever the fit's seed is

key: null  # which array, where a file holds several
axes: null  # such as [row,column,coil]; column is the phase-encode axis; null: from the shape
domain: auto  # kspace, image, corner, fft or fftshift
prewhiten: true  # with the file's noise scan, if it has one
compress: null  # coils to keep after compression
added_noise: 0.0  # deviation of each real component, for an image whose peak is 1

size: null  # [rows,columns] of the built-in example
coils: 8  # of the built-in scan
