name: wavelet
_target_: dipexp.solvers.Wavelet
weight: null  # null: chosen on held-out samples
steps: 100
