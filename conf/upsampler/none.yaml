name: none
_target_: dipexp.networks.upsamplers.NoUpsampling
