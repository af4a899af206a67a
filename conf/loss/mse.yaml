name: mse
_target_: dipexp.losses.MSE
