bandlimit_fixed:
  _target_: dipexp.regularizers.FixedBandLimit
  size: 3
  sigma: 1.25
