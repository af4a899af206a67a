name: swin_unet
_target_: dipexp.networks.SwinUNet
depth: 3
width: 96
window: 7
patch: 4
init: default
