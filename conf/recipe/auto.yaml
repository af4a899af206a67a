# @package _global_
defaults:
  - override /coils: espirit
  - override /solver: wavelet
  - override /arch: shrinkage
  - override /input: feedback
  - override /loss: denoising
  - override /optimizer: muon
  - override /stop: verified
recipe: auto
steps: 600
lr: 0.018
lr_decay: 0.5
uncertainty: true
