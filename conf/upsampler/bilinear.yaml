name: bilinear
_target_: dipexp.networks.upsamplers.Bilinear
