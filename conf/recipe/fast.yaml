# @package _global_
# recipe=auto, cut short.
defaults:
  - override /coils: espirit
  - override /solver: quick_wavelet
  - override /arch: quick_shrinkage
  - override /input: feedback
  - override /loss: quick_denoising
  - override /optimizer: muon
  - override /stop: verified
recipe: fast
steps: 60
lr: 0.03
lr_decay: 0.5
warm_start: true
