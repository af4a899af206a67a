name: inpaint
missing: 0.5  # share of the pixels dropped at random, unless mask=file
noise: 0.0
intact: auto  # whether your picture is whole under your mask, and so can be scored
