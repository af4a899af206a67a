l2:
  _target_: dipexp.regularizers.WeightDecay
  weight: 1.0e-5
