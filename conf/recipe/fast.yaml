# @package _global_
# recipe=auto, cut short.
defaults:
  - override /solver: quick_wavelet
  - override /arch: shrinkage
  - override /input: feedback
  - override /loss: denoising
  - override /optimizer: muon
  - override /stop: verified
recipe: fast
steps: 60
lr: 0.03
lr_decay: 0.5
