name: modl
_target_: dipexp.networks.MoDL
needs: adjoint
unrolls: 10
depth: 5
width: 64
kernel: 3
weight: 0.05  # lambda at the start
cg_steps: 10
init: default
