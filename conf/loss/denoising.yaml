name: denoising
_target_: dipexp.feedback.loss.Denoising
needs: feedback
patches: 24
size: 48
turn: true
