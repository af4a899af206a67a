name: self_validation
_target_: dipexp.stopping.SelfValidation
share: 0.05  # of the acquired samples, held out
window: 30  # steps
