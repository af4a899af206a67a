paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
experiments:
  fig5:
    title: "Fig. 5: sensitivity to depth and width (knee)"
    protocol: data.count=50 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
    published: knee
  fig5_brain:
    title: "Fig. 5: sensitivity to depth and width (brain)"
    protocol: data.count=50 data.acquisition=[AXT1PRE]
    published: brain
tables:
  - rows:
      No regularizer: reg=none
      Band limit: reg=bandlimit
      Band limit + Lipschitz: reg=[bandlimit,lipschitz]
    columns: arch.depth=2,5,8 arch.skips=full arch.width=256,64
    scores: [paper_psnr, paper_ssim]
    published: # from Tables 4 and 5
      knee:
        paper_psnr:
          - [27.18, 27.62, 29.16, 29.23, 28.98, 29.35]
          - [30.87, 30.89, 30.02, 31.24, 29.31, 30.89]
          - [31.61, 31.93, 29.40, 31.67, 29.82, 31.58]
      brain:
        paper_psnr:
          - [29.08, 29.41, 31.15, 31.42, 31.27, 31.68]
          - [33.34, 32.67, 32.14, 32.66, 32.03, 32.92]
          - [32.90, 33.12, 32.08, 32.83, 31.70, 33.14]
    claims:
      - says: Without a regularizer, a deep network does better than a shallow one.
        above: [No regularizer, A8_*]
        below: [No regularizer, A2_*]
      - says: The regularizers improve the image.
        above: [Band limit, Band limit + Lipschitz]
        below: [No regularizer]
      - says: The band limit narrows the range between architectures.
        of: range
        above: [No regularizer]
        below: [Band limit]
      - says: Regularized, 2 levels do better than 8 levels without a regularizer.
        above: [Band limit, Band limit + Lipschitz, A2_*]
        below: [No regularizer, A8_*]
