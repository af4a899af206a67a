# The paper shows one slice in each figure, and its text names neither the anatomy nor the wider
# blur. Five slices give an interval.
paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
protocol: mask.acceleration=8 data.count=5
experiments:
  fig13: {title: "Fig. 13: 8x undersampling (knee)", protocol: "data.acquisition=[CORPD_FBK,CORPDFS_FBK]"}
  fig14: {title: "Fig. 14: 8x undersampling (brain)", protocol: "data.acquisition=[AXT1PRE]"}
tables:
  - rows:
      No regularizer: reg=none
      Band limit: reg=bandlimit
      Band limit + Lipschitz: reg=[bandlimit,lipschitz]
      Wider band limit: reg=bandlimit reg.bandlimit.size=7 reg.bandlimit.sigma=[2.0,4.0]
    scores: [paper_psnr, paper_ssim, peak_psnr]
    claims:
      - says: At 8x, the regularizers improve the image.
        above: [Band limit, Band limit + Lipschitz]
        below: [No regularizer]
      - says: They raise the peak PSNR, which no stopping rule can.
        score: peak_psnr
        above: [Band limit, Band limit + Lipschitz]
        below: [No regularizer]
      - {says: A wider blur does better at 8x., above: [Wider band limit], below: [Band limit]}
