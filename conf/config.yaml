defaults:
  - _self_
  - data: default
  - task: mri
  - mask: equispaced
  - coils: auto
  - solver: none
  - arch: A2_full_64
  - upsampler: own
  - input: auto
  - loss: mae
  - reg: none
  - optimizer: adam
  - stop: auto
  - recipe: paper

steps: auto  # 3000; for a checkpoint, 0, or 100 to adapt it with loss=gsure
lr: auto  # 0.008; for a checkpoint, 0.0001
lr_decay: 0.0  # the last share of the steps, over which lr falls linearly to 0
seed: 0
scaling: auto  # output: k-space takes the norm of the first output; peak: zero-filled peaks at 1
data_consistency: auto  # put the measured samples back; auto: yes, unless that restores the noise
uncertainty: false  # estimate the error of a scan's image, under a classical or self-taught recipe
device: auto  # cpu, cuda or cuda:N
precision: auto  # float32 or bfloat16; auto: bfloat16 where the hardware has it
log_every: 100  # steps between the rows of curves.csv
warm_start: false  # start each slice of a scan from the weights that the one before ended with
together: 1  # slices fitted at once on one device
slices_per_job: null  # with -m: split each cell into jobs of this many slices
checkpoint: null  # a network trained by dipexp.train
out: null  # null: a new folder under outputs/
reuse: null  # a folder of other runs or sweeps, whose matching slices are copied, not refitted
accept_code_change: false  # keep finished slices although the code that made them has changed
export: []  # any of nifti, dicom, cfl, complex

input:
  channels: auto  # of noise; auto: the architecture's width
  scale: 0.1  # the noise is uniform from 0 to this

wandb:
  mode: offline  # online or disabled
  project: dipexp
