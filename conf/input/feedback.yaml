name: feedback
_target_: dipexp.feedback.iteration.Feedback
levels: [0.065, 0.022]
jitter: 0.3
trust: 0.7
cg_steps: 3
warm_up: 0.15
phase_blur: 3.0
polish: 16
