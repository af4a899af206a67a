# The U-Net's row runs if checkpoint= names a network that dipexp.train made from AXT1PRE scans.
# Scans that state no acquisition type fall into both columns.
paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
experiments:
  table9:
    title: "Table 9: a supervised U-Net, in and out of its domain (brain)"
    published: brain
tables:
  - rows:
      Supervised U-Net: recipe=supervised checkpoint=??? steps=0
      A2_full_64: recipe=paper reg=none stop=last
      Regularized: recipe=paper reg=[bandlimit,lipschitz] stop=last
      Regularized with self-validation: recipe=paper reg=[bandlimit,lipschitz] stop=self_validation
    columns:
      In domain: data.acquisition=[AXT1PRE] data.count=50
      Out of domain: data.acquisition=[AXFLAIR] data.count=30
    baseline: A2_full_64
    scores: [paper_psnr, paper_ssim, seconds]
    published:
      brain:
        paper_psnr: [[34.11, 28.25], [29.41, 29.77], [33.12, 32.45], [32.56, 32.11]]
        paper_ssim: [[0.910, 0.785], [0.761, 0.715], [0.870, 0.832], [0.873, 0.840]]
        seconds: [[0.1, 0.1], [1590, 1590], [1608, 1608], [288, 288]] # on a TITAN X
    claims:
      - says: In its domain, the supervised network does better.
        above: [Supervised U-Net, In domain]
        below: [Regularized, In domain]
      - says: Out of that domain, the regularized untrained network does better.
        above: [Regularized, Out of domain]
        below: [Supervised U-Net, Out of domain]
      - says: Self-validation shortens the fit.
        score: steps
        above: [Regularized]
        below: [Regularized with self-validation]
