name: verified
_target_: dipexp.stopping.Verified
share: 0.03  # of the acquired samples, held out until the fit has been checked
tolerance: 0.02  # by which its held-out error may exceed the classical image's
