# The paper shows one slice. Five slices give an interval.
# The last row runs if checkpoint= names a MoDL that dipexp.train made.
paper: "Deep Image Prior using Stein's Unbiased Risk Estimator: SURE-DIP"
title: "SURE-DIP, Fig. 3: beside compressed sensing and a supervised network"
protocol: data.added_noise=0.01 data_consistency=false data.count=5 log_every=25
tables:
  - rows:
      TV: recipe=tv
      Wavelet: recipe=wavelet
      U-Net, GSURE: recipe=sure_dip arch=unet
      MoDL, GSURE: recipe=sure_dip arch=modl
      Supervised MoDL: recipe=supervised checkpoint=??? steps=0
    columns:
      2-D mask: mask=variable_density_2d
      1-D mask: mask=random
    baseline: Wavelet
    curves: [psnr]
    claims:
      - {says: SURE-DIP does better than TV., above: [GSURE], below: [TV]}
      - {says: SURE-DIP does better than L1-wavelet., above: [GSURE], below: [Wavelet]}
      - says: The supervised network does better than SURE-DIP.
        above: [Supervised MoDL]
        below: ["MoDL, GSURE"]
      - says: It leads by less than 1 dB.
        above: ["MoDL, GSURE"]
        below: [Supervised MoDL]
        margin: 1.0
