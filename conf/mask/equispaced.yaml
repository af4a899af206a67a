name: equispaced
_target_: dipexp.masks.equispaced
acceleration: 4
center_lines: null  # null: 25 at 4x on fastMRI's widths, and in proportion elsewhere
seed: 0  # apart from the fit's seed, so that every cell of a sweep sees the same masks
