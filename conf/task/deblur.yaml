name: deblur
blur: 1.6  # deviation of the Gaussian, in pixels
noise: 0.01
