# One GPU for each job. Add your cluster's names, as in hydra.launcher.partition=gpu.
defaults:
  - submitit_slurm

timeout_min: 240
gres: gpu:1  # null for CPUs alone
cpus_per_task: 4
mem_gb: 16
array_parallelism: 64
max_num_timeout: 100  # a job that runs out of time goes back into the queue, and resumes
additional_parameters:
  requeue: true  # so does one that is pre-empted, or whose node fails
