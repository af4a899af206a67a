# @package _global_
defaults:
  - override /arch: none
  - override /coils: espirit
  - override /solver: sense
recipe: sense
