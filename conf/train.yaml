defaults:
  - config
  - override arch: unet
  - override coils: espirit
  - override input: adjoint
  - _self_

steps: 20000  # slices shown, one at a time
lr: 0.001

train:
  validation: 0.2  # share of the scans, and at least one
  save_every: 500  # steps between validations, each of which saves a checkpoint
