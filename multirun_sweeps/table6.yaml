paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
experiments:
  table6:
    title: "Table 6: classic untrained networks (knee)"
    protocol: data.count=50 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
    published: knee
  table6_brain:
    title: "Table 6: classic untrained networks (brain)"
    protocol: data.count=50 data.acquisition=[AXT1PRE]
    published: brain
  fig7: # the curves of Table 6's cells
    title: "Fig. 7: overfitting of classic untrained networks (knee)"
    protocol: data.count=50 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
tables:
  - rows: ""
    columns:
      DIP: arch=A5_full_256 reg=none
      Deep Decoder: arch=deep_decoder reg=none
      ConvDecoder: arch=conv_decoder reg=none
      A2_full_64: arch=A2_full_64 reg=none
      A2_full_64 regularized: arch=A2_full_64 reg=[bandlimit,lipschitz]
    baseline: A2_full_64
    scores: [paper_psnr, paper_ssim, parameters]
    curves: [masked_psnr, acquired_psnr, psnr]
    published:
      knee:
        paper_psnr: [[29.16, 27.21, 29.59, 27.62, 31.93]]
        paper_ssim: [[0.628, 0.687, 0.655, 0.575, 0.776]]
        parameters: &parameters [[9.3e+6, 0.47e+6, 4.1e+6, 0.24e+6, 0.24e+6]]
      brain:
        paper_psnr: [[31.23, 26.97, 31.81, 29.42, 33.12]]
        paper_ssim: [[0.784, 0.747, 0.800, 0.761, 0.870]]
        parameters: *parameters
    claims:
      - says: Regularized, the small network does better than DIP.
        above: [A2_full_64 regularized]
        below: [DIP]
      - says: Regularized, the small network does better than ConvDecoder.
        above: [A2_full_64 regularized]
        below: [ConvDecoder]
      - says: ConvDecoder does better than Deep Decoder.
        above: [ConvDecoder]
        below: [Deep Decoder]
      - says: The regularizers reduce overfitting in the masked region.
        score: drop_masked_psnr
        above: [A2_full_64]
        below: [A2_full_64 regularized]
      - says: Deep Decoder overfits more than ConvDecoder.
        score: drop_masked_psnr
        above: [Deep Decoder]
        below: [ConvDecoder]
