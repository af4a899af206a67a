# @package _global_
defaults:
  - override /arch: none
  - override /coils: per_coil
  - override /solver: zero_filled
recipe: zero_filled
