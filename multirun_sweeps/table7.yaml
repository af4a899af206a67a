paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
experiments:
  table7:
    title: "Table 7: self-validation (knee)"
    protocol: data.count=50 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
    published: knee
  table8:
    title: "Table 8: self-validation (brain)"
    protocol: data.count=50 data.acquisition=[AXT1PRE]
    published: brain
tables:
  - rows:
      Self-validation, window 30: reg=none stop=self_validation stop.window=30
      Self-validation, window 50: reg=none stop=self_validation stop.window=50
      Regularized: reg=[bandlimit,lipschitz] stop=last
      Both, window 30: reg=[bandlimit,lipschitz] stop=self_validation stop.window=30
      Both, window 50: reg=[bandlimit,lipschitz] stop=self_validation stop.window=50
      Neither: reg=none stop=last
    columns: arch.depth=2,5 arch.skips=full arch.width=256,64
    baseline: Neither
    scores: [paper_psnr, paper_ssim, steps]
    published:
      knee:
        paper_psnr:
          - [29.59, 29.59, 31.18, 31.05]
          - [29.04, 29.62, 31.07, 30.94]
          - [31.61, 31.93, 29.40, 31.67]
          - [31.49, 31.09, 31.74, 31.73]
          - [31.60, 31.41, 31.78, 31.63]
          - [27.18, 27.62, 29.16, 29.23]
        paper_ssim:
          - [0.682, 0.695, 0.746, 0.744]
          - [0.642, 0.684, 0.738, 0.737]
          - [0.750, 0.776, 0.702, 0.727]
          - [0.762, 0.762, 0.769, 0.772]
          - [0.762, 0.767, 0.771, 0.771]
          - [0.541, 0.575, 0.625, 0.640]
      brain:
        paper_psnr:
          - [30.39, 30.06, 32.78, 32.48]
          - [30.21, 30.15, 32.77, 32.44]
          - [32.90, 33.12, 32.08, 32.83]
          - [32.94, 32.56, 33.06, 33.04]
          - [32.99, 32.72, 33.06, 32.52]
          - [29.08, 29.41, 31.15, 31.42]
        paper_ssim:
          - [0.822, 0.832, 0.872, 0.868]
          - [0.813, 0.829, 0.870, 0.867]
          - [0.855, 0.870, 0.815, 0.851]
          - [0.874, 0.873, 0.880, 0.879]
          - [0.874, 0.874, 0.880, 0.870]
          - [0.729, 0.761, 0.782, 0.801]
    claims:
      - says: Self-validation does better than running every step.
        above: [Self-validation]
        below: [Neither]
      - says: The regularizers raise the peak PSNR, which no stopping rule can.
        score: peak_psnr
        above: [Regularized]
        below: [Neither]
      - says: Both together do better than self-validation alone.
        above: [Both]
        below: [Self-validation]
