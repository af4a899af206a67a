name: per_coil
_target_: dipexp.coils.models.CoilModel
