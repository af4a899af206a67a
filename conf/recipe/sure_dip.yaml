# @package _global_
defaults:
  - override /arch: unet
  - override /loss: gsure
recipe: sure_dip
data_consistency: false
lr: 0.001
lr_decay: 1.0
