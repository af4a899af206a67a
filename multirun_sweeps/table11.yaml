paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
experiments:
  table11:
    title: "Table 11: the weight of the Lipschitz penalty (knee)"
    protocol: reg=lipschitz data.count=50 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
    published: knee
tables:
  - rows:
      weight 1: reg.lipschitz.weight=1.0
      weight 1.5: reg.lipschitz.weight=1.5
      weight 2: reg.lipschitz.weight=2.0
    columns: arch.depth=2,5,8 arch.skips=full arch.width=256,64
    scores: [paper_psnr]
    published:
      knee:
        paper_psnr:
          - [28.41, 29.21, 29.17, 29.79, 29.43, 30.14]
          - [27.89, 28.98, 28.68, 30.11, 29.13, 29.42]
          - [28.36, 29.25, 28.51, 29.60, 28.98, 29.52]
    claims:
      - says: A weight of 1 is on a par with larger ones.
        above: [weight 1]
        below: [weight 1.5, weight 2]
        margin: 0.5
      - says: Larger weights are on a par with a weight of 1.
        above: [weight 1.5, weight 2]
        below: [weight 1]
        margin: 0.5
