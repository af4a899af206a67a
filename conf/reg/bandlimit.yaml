bandlimit:
  _target_: dipexp.regularizers.BandLimit
  size: 3
  sigma: [0.5, 2.0]
