# The paper shows one slice. Five slices give an interval.
paper: "Deep Image Prior using Stein's Unbiased Risk Estimator: SURE-DIP"
title: "SURE-DIP, Fig. 2: GSURE against the squared error"
protocol: recipe=sure_dip data.added_noise=0.01 data.count=5 log_every=25
tables:
  - rows:
      U-Net, MSE: arch=unet loss=mse
      U-Net, GSURE: arch=unet loss=gsure
      MoDL, MSE: arch=modl loss=mse
      MoDL, GSURE: arch=modl loss=gsure
    columns:
      2-D mask: mask=variable_density_2d
      1-D mask: mask=random
    scores: [psnr, peak_psnr, drop_psnr]
    curves: [psnr]
    claims:
      - {says: GSURE ends with the better image., above: [GSURE], below: [MSE]}
      - says: GSURE does better than the squared error stopped at its peak.
        score: peak_psnr
        above: [GSURE]
        below: [MSE]
      - {says: The squared error overfits more., score: drop_psnr, above: [MSE], below: [GSURE]}
      - says: Under GSURE, the unrolled network does better than the U-Net.
        above: ["MoDL, GSURE"]
        below: ["U-Net, GSURE"]
      - says: Under GSURE, the unrolled network converges faster.
        score: early_psnr
        above: ["MoDL, GSURE"]
        below: ["U-Net, GSURE"]
