steps: 2
lr: 0.008
lr_decay: 0.0
seed: 0
scaling: output
data_consistency: true
device: auto
precision: auto
log_every: 100
together: 1
slices_per_job: null
checkpoint: null
out: null
reuse: null
accept_code_change: false
export: []
input:
  channels: 64
  scale: 0.1
  name: noise
wandb:
  mode: disabled
  project: dipexp
data:
  path: null
  slices: null
  acquisition:
  - CORPD_FBK
  - CORPDFS_FBK
  count: 50
  draw_seed: 0
  key: null
  axes: null
  domain: auto
  prewhiten: true
  compress: null
  added_noise: 0.0
  size: 16
  coils: 2
task:
  name: mri
mask:
  name: equispaced
  _target_: dipexp.masks.equispaced
  acceleration: 4
  center_lines: null
  seed: 0
coils:
  name: per_coil
  _target_: dipexp.coils.models.CoilModel
solver:
  name: none
arch:
  name: A2_full_64
  _target_: dipexp.networks.EncoderDecoder
  depth: 2
  skips: full
  width: 64
  kernel: 3
  upsampler: nearest
  init: default
upsampler:
  name: nearest
  _target_: dipexp.networks.upsamplers.Nearest
loss:
  name: mae
  _target_: dipexp.losses.MAE
reg: {}
stop:
  name: last
  _target_: dipexp.stopping.Stop
recipe: paper
