name: quick_wavelet
_target_: dipexp.solvers.Wavelet
weight: 0.002
steps: 40
