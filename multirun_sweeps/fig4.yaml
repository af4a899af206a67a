# The paper shows one slice, and its text gives no sigmas. Five slices give an interval.
paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
title: "Fig. 4: blurring the input once (knee)"
protocol: arch=A2_full_256 data.count=5 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
tables:
  - rows:
      No blur: reg=none
      sigma 0.5: reg=bandlimit_fixed reg.bandlimit_fixed.sigma=0.5 reg.bandlimit_fixed.size=5
      sigma 1: reg=bandlimit_fixed reg.bandlimit_fixed.sigma=1.0 reg.bandlimit_fixed.size=7
      sigma 2: reg=bandlimit_fixed reg.bandlimit_fixed.sigma=2.0 reg.bandlimit_fixed.size=13
      sigma 4: reg=bandlimit_fixed reg.bandlimit_fixed.sigma=4.0 reg.bandlimit_fixed.size=25
      sigma 8: reg=bandlimit_fixed reg.bandlimit_fixed.sigma=8.0 reg.bandlimit_fixed.size=49
      Blur at every step: reg=bandlimit
    scores: [paper_psnr, paper_ssim]
    claims:
      - says: One blur of the input improves a shallow, wide network.
        above: [sigma 1, sigma 2, sigma 4]
        below: [No blur]
      - {says: A wider blur does better than a slight one., above: [sigma 2], below: [sigma 0.5]}
