name: encoder_decoder
_target_: dipexp.networks.EncoderDecoder
depth: 2
skips: full  # zero, half, full, or how many of the deepest levels have one
width: 64
kernel: 3
upsampler: nearest
init: default  # or kaiming
