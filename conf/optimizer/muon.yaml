name: muon
_target_: dipexp.optimizers.Muon
momentum: 0.9
