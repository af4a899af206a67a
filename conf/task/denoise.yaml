name: denoise
noise: 0.098  # 25 of 255, added on the test bench
