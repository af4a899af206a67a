name: variable_density_2d
_target_: dipexp.masks.variable_density_2d
acceleration: 4
center_lines: null  # null: 25 at 4x on fastMRI's widths, and in proportion elsewhere
