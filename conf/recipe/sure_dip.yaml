# @package _global_
defaults:
  - override /arch: unet
  - override /coils: espirit
  - override /loss: gsure
recipe: sure_dip
data_consistency: false
lr: 0.001
