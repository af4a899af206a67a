# The paper shows one picture for each task. Three seeds give an interval.
# Its claims about smoothness are to be judged by eye, in the report's images.
paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
protocol: loss=mse stop=last seed=0,1,2
experiments:
  fig10: {title: "Fig. 10: depth and skip connections in denoising", protocol: task=denoise}
  fig11: {title: "Fig. 11: depth and skip connections in inpainting", protocol: task=inpaint}
  fig12: {title: "Fig. 12: convergence in inpainting", protocol: task=inpaint} # Fig. 11's curves
tables:
  - rows: arch.skips=zero,half,full
    columns: arch.depth=2,5,8
    fixed: arch.width=256
    scores: [psnr, ssim, early_psnr]
    claims:
      - says: A shallow network fits the noise more than a deep one with few skip connections.
        only: [fig10]
        score: drop_psnr
        above: [depth 2, skips zero, skips half]
        below: [depth 8, skips zero, skips half]
      - says: A deep network with few skip connections fills in better than a shallow one.
        only: [fig11, fig12]
        above: [depth 8, skips zero, skips half]
        below: [depth 2, skips zero, skips half]
      - says: A deep network converges more slowly without skip connections.
        only: [fig11, fig12]
        score: early_psnr
        above: [depth 8, skips full]
        below: [depth 8, skips zero]
