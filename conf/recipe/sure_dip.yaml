# @package _global_
defaults:
  - override /coils: espirit
  - override /arch: unet
  - override /loss: gsure
recipe: sure_dip
data_consistency: false
lr: 0.001
lr_decay: 1.0
