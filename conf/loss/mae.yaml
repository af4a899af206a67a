name: mae
_target_: dipexp.losses.MAE
