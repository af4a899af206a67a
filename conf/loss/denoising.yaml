name: denoising
_target_: dipexp.feedback.loss.Denoising
needs: feedback
patches: 64  # a step
size: 32
turn: true  # whether patches are turned
zoom: [1.0, 2.5]  # the range of factors by which they are shrunk
