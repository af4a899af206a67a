name: random
_target_: dipexp.masks.random
acceleration: 4
center_lines: null  # null: 25 at 4x on fastMRI's widths, and in proportion elsewhere
