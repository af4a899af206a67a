name: unet
_target_: dipexp.networks.UNet
depth: 3
width: 32
kernel: 3
residual: auto  # add the output to A^H y; auto: whenever that is the input
upsampler: bilinear
init: default
