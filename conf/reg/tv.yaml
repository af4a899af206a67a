tv:
  _target_: dipexp.regularizers.TotalVariation
  weight: 1.0e-3
