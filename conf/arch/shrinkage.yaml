name: shrinkage
_target_: dipexp.networks.Shrinkage
needs: feedback
filters: 64
depth: 2
width: 64
kernel: 3
