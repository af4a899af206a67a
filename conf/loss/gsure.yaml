name: gsure
_target_: dipexp.losses.GSURE
needs: adjoint
sigma: null  # deviation of each real component, for an image whose peak is 1; null: from the scan
probe: 0.5  # the finite difference's step, in units of sigma
damping: 0.1  # of the pseudo-inverse, where coil maps make A ill-conditioned
steps: 6  # iterations of that inverse
floor: true  # learn nothing from an estimate below zero; false is the paper's loss
