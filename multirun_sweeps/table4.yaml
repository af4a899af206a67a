paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
experiments:
  table4:
    title: "Table 4: regularizers (knee)"
    protocol: data.count=50 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
    published: knee
  table5:
    title: "Table 5: regularizers (brain)"
    protocol: data.count=50 data.acquisition=[AXT1PRE]
    published: brain
tables:
  - rows:
      TV: reg=tv
      L2: reg=l2
      Lipschitz: reg=lipschitz
      Band limit: reg=bandlimit
      Band limit + Lipschitz: reg=[bandlimit,lipschitz]
      No regularizer: reg=none
    columns: arch.depth=2,5,8 arch.skips=full arch.width=256,64
    baseline: No regularizer
    scores: [paper_psnr, paper_ssim]
    published:
      knee:
        paper_psnr:
          - [28.25, 27.85, 29.33, 29.57, 29.54, 30.01]
          - [29.80, 30.16, 29.64, 29.78, 30.03, 31.30]
          - [28.41, 29.21, 29.17, 29.79, 29.43, 30.14]
          - [30.87, 30.89, 30.02, 31.24, 29.31, 30.89]
          - [31.61, 31.93, 29.40, 31.67, 29.82, 31.58]
          - [27.18, 27.62, 29.16, 29.23, 28.98, 29.35]
        paper_ssim:
          - [0.588, 0.592, 0.635, 0.651, 0.645, 0.687]
          - [0.694, 0.678, 0.686, 0.690, 0.693, 0.715]
          - [0.601, 0.600, 0.629, 0.651, 0.636, 0.666]
          - [0.739, 0.768, 0.694, 0.748, 0.698, 0.727]
          - [0.750, 0.776, 0.702, 0.727, 0.697, 0.732]
          - [0.541, 0.575, 0.628, 0.640, 0.625, 0.644]
      brain:
        paper_psnr:
          - [29.22, 29.61, 31.26, 31.37, 31.32, 31.64]
          - [30.51, 31.26, 31.64, 32.67, 31.61, 32.38]
          - [30.92, 29.73, 31.47, 32.11, 31.50, 32.03]
          - [33.34, 32.67, 32.14, 32.66, 32.03, 32.92]
          - [32.90, 33.12, 32.08, 32.83, 31.70, 33.14]
          - [29.08, 29.41, 31.15, 31.42, 31.27, 31.68]
        paper_ssim:
          - [0.735, 0.764, 0.785, 0.802, 0.787, 0.807]
          - [0.805, 0.813, 0.811, 0.847, 0.819, 0.827]
          - [0.795, 0.766, 0.792, 0.812, 0.800, 0.820]
          - [0.870, 0.866, 0.811, 0.849, 0.825, 0.849]
          - [0.855, 0.870, 0.815, 0.851, 0.805, 0.849]
          - [0.729, 0.761, 0.782, 0.801, 0.784, 0.807]
    claims:
      - says: The band limit alone improves the image.
        above: [Band limit]
        below: [No regularizer]
      - says: The Lipschitz penalty alone improves the image.
        above: [Lipschitz]
        below: [No regularizer]
      - says: The two together do better than the band limit alone.
        above: [Band limit + Lipschitz]
        below: [Band limit]
      - {says: The band limit does better than TV., above: [Band limit], below: [TV]}
      - {says: L2 does better than TV., above: [L2], below: [TV]}
