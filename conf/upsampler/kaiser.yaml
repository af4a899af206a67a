name: kaiser
_target_: dipexp.networks.upsamplers.Kaiser
stages: 5  # the last ones, 2 for the paper's knees; earlier stages are bilinear
taps: 17
cutoff: 0.1
beta: 10.0
