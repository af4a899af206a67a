paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
experiments:
  table3:
    title: "Table 3: parameters (the paper's are for 15 coils)"
    protocol: steps=1 data.count=1 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
    published: knee
tables:
  - rows: arch.width=64,256
    columns: arch.depth=2,5,8
    fixed: arch.skips=full
    scores: [parameters]
    curves: []
    published:
      knee:
        parameters: [[0.24e+6, 0.59e+6, 0.95e+6], [3.7e+6, 9.3e+6, 14.8e+6]]
