name: transposed
_target_: dipexp.networks.upsamplers.Transposed
