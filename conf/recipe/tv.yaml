# @package _global_
defaults:
  - override /arch: none
  - override /coils: espirit
  - override /solver: tv
recipe: tv
