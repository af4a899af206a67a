name: feedback
_target_: dipexp.feedback.iteration.Feedback
levels: [0.05, 0.016]  # of the noise that the denoiser removes, first and last, for a peak of 1
jitter: 0.5  # noise added before each denoising, as a share of that level
trust: 0.3  # the denoiser's weight against the samples
cg_steps: 3
warm_up: 0.15  # the share of the steps in which the denoiser only learns
phase_blur: 4.0  # pixels; null leaves the phase in
polish: 16  # iterations at the end, with all the samples
