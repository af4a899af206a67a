name: nearest
_target_: dipexp.networks.upsamplers.Nearest
