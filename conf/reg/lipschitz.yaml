lipschitz:
  _target_: dipexp.regularizers.Lipschitz
  weight: 1.0
