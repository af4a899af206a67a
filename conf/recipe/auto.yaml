# @package _global_
defaults:
  - override /coils: espirit
  - override /solver: wavelet
  - override /arch: shrinkage
  - override /input: feedback
  - override /loss: denoising
  - override /optimizer: muon
recipe: auto
steps: 240
lr: 0.012
lr_decay: 0.5
log_every: 200
