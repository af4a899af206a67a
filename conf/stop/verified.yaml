name: verified
_target_: dipexp.stopping.Verified
share: 0.03  # of the acquired samples, held out until the fit has been checked
block: 8  # in squares of this side: a lone sample is too easily guessed from its line
tolerance: 0.05  # by which its held-out error may exceed the classical image's
