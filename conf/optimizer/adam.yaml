name: adam
_target_: dipexp.optimizers.Adam
