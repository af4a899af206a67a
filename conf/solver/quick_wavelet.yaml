name: quick_wavelet
_target_: dipexp.solvers.Wavelet
weight: 0.002
per_noise: 0.25  # the least weight, in deviations of the noise
steps: 40
