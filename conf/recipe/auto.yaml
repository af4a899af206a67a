# @package _global_
defaults:
  - override /solver: wavelet
  - override /arch: shrinkage
  - override /input: feedback
  - override /loss: denoising
  - override /optimizer: muon
  - override /stop: verified
recipe: auto
steps: 240
lr: 0.012
lr_decay: 0.5
uncertainty: true
log_every: 200
