# @package _global_
defaults:
  - override /arch: none
  - override /coils: espirit
  - override /solver: wavelet
recipe: wavelet
