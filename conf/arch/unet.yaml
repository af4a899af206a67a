name: unet
_target_: dipexp.networks.UNet
depth: 4
width: 32
kernel: 3
residual: false  # add the output to A^H y
upsampler: bilinear
init: default
