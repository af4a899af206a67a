# The figure's curves are not all named in the paper's text, so this covers all that it discusses.
paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
title: "Fig. 3: how architectures generalize to the masked region (knee)"
protocol: data.count=50 data.acquisition=[CORPD_FBK,CORPDFS_FBK]
tables:
  - rows: upsampler=nearest,bilinear,none
    columns:
      A2_full_256: arch=A2_full_256
      A8_full_256: arch=A8_full_256
      A8_half_256: arch=A8_half_256
      A8_zero_256: arch=A8_zero_256
    scores: [masked_psnr, masked_ssim, drop_masked_psnr]
    curves: [masked_psnr, masked_ssim]
    claims:
      - says: A shallow network overfits more than a deep one.
        score: drop_masked_psnr
        above: [A2_full_256, upsampler nearest, upsampler bilinear]
        below: [A8_full_256, upsampler nearest, upsampler bilinear]
      - says: Nearest upsampling overfits more than bilinear.
        score: drop_masked_psnr
        above: [upsampler nearest]
        below: [upsampler bilinear]
      - says: Unlearned upsampling does better than none.
        above: [upsampler nearest, upsampler bilinear]
        below: [upsampler none]
      - says: A deep network converges more slowly without skip connections.
        score: early_psnr
        above: [A8_half_256, upsampler nearest, upsampler bilinear]
        below: [A8_zero_256, upsampler nearest, upsampler bilinear]
