# The paper averages over three widths that it does not name. The claims average over these.
paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
title: "Fig. 2: upsampling and kernel size in the decoders (knee)"
protocol: data.count=50 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
tables:
  - rows: upsampler=bilinear,nearest,transposed,none
    columns: arch=conv_decoder,deep_decoder arch.width=64,128,256
    scores: [paper_psnr, paper_ssim]
    claims:
      - says: Unlearned upsampling does better than none.
        above: [upsampler bilinear, upsampler nearest]
        below: [upsampler none]
      - says: Bilinear does better than nearest.
        above: [upsampler bilinear]
        below: [upsampler nearest]
      - says: Bilinear does better than a transposed convolution.
        above: [upsampler bilinear]
        below: [upsampler transposed]
      - says: Without upsampling, 3x3 kernels do better than 1x1.
        above: [upsampler none, conv_decoder]
        below: [upsampler none, deep_decoder]
