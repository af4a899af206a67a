# The paper shows examples. Five slices give an interval.
paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
title: "Fig. 15: a transformer, Swin U-Net (knee)"
protocol: arch=swin_unet data.count=5 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
tables:
  - rows:
      No regularizer: reg=none
      Band limit: reg=bandlimit
      Band limit + Lipschitz: reg=[bandlimit,lipschitz]
    scores: [paper_psnr, paper_ssim, peak_psnr]
    claims:
      - says: The regularizers reduce a transformer's overfitting.
        score: drop_psnr
        above: [No regularizer]
        below: [Band limit, Band limit + Lipschitz]
      - says: They raise its peak PSNR.
        score: peak_psnr
        above: [Band limit, Band limit + Lipschitz]
        below: [No regularizer]
