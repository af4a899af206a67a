paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
experiments:
  table2:
    title: "Table 2: depth, width, skip connections and kernel size (knee)"
    protocol: data.count=50 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
    published: knee
tables:
  - title: Depth and width
    rows: arch.depth=2,3,4,5,8
    columns: arch.width=256,128,64,32
    fixed: arch.skips=full arch.kernel=3
    scores: [paper_psnr, paper_ssim]
    published:
      knee:
        paper_psnr:
          - [26.67, 27.12, 27.70, 28.47]
          - [28.22, 28.59, 28.55, 29.25]
          - [28.68, 28.95, 28.87, 29.70]
          - [28.61, 28.87, 29.33, 29.81]
          - [28.98, 29.33, 29.45, 30.04]
        paper_ssim:
          - [0.530, 0.543, 0.583, 0.641]
          - [0.590, 0.605, 0.616, 0.660]
          - [0.617, 0.622, 0.624, 0.671]
          - [0.613, 0.615, 0.648, 0.680]
          - [0.625, 0.637, 0.651, 0.695]
    claims:
      - {says: Deeper networks do better., above: [depth 8], below: [depth 2]}
      - {says: Narrower networks do better., above: [width 32], below: [width 256]}
  - title: Skip connections, at width 256
    rows: arch.depth=2,4,8
    columns: arch.skips=half,zero,full
    fixed: arch.width=256 arch.kernel=3
    baseline: skips full
    scores: [paper_psnr, paper_ssim]
    published:
      knee:
        paper_psnr: [[26.91, 26.83, 26.67], [28.55, 27.54, 28.68], [29.12, 28.51, 28.98]]
        paper_ssim: [[0.535, 0.535, 0.530], [0.621, 0.607, 0.617], [0.669, 0.609, 0.625]]
    claims:
      - says: Skip connections matter more in a deep network than in a shallow one.
        of: range
        above: [depth 8]
        below: [depth 2]
      - says: At depth 8, half of the skip connections do better than all.
        above: [depth 8, skips half]
        below: [depth 8, skips full]
      - says: At depth 8, all skip connections do better than none.
        above: [depth 8, skips full]
        below: [depth 8, skips zero]
  - title: Kernel size, at width 256
    rows: arch.depth=2,5,8
    columns: arch.kernel=3,5
    fixed: arch.width=256 arch.skips=full
    baseline: kernel 3
    scores: [paper_psnr, paper_ssim]
    published:
      knee:
        paper_psnr: [[26.67, 26.98], [28.61, 28.82], [28.98, 29.12]]
        paper_ssim: [[0.530, 0.550], [0.613, 0.624], [0.625, 0.634]]
    claims:
      - {says: Larger kernels do better., above: [kernel 5], below: [kernel 3]}
