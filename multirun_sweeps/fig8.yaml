# The paper shows one picture. Three seeds give an interval.
paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
title: "Fig. 8: upsampling in denoising"
protocol: task=denoise loss=mse stop=last seed=0,1,2
tables:
  - rows: upsampler=bilinear,transposed,none
    columns:
      Deep Decoder: arch=deep_decoder arch.width=256
      Narrow Deep Decoder: arch=deep_decoder arch.width=64
      ConvDecoder: arch=conv_decoder arch.width=256
    scores: [psnr, peak_psnr]
    curves: [psnr]
    claims:
      - says: Without spatial kernels, denoising needs upsampling.
        score: peak_psnr
        above: [Deep Decoder, upsampler bilinear]
        below: [Deep Decoder, upsampler none]
      - says: Fewer parameters do not make up for it.
        score: peak_psnr
        above: [Deep Decoder, upsampler bilinear]
        below: [Narrow Deep Decoder, upsampler none]
      - says: Transposed convolutions overfit more than bilinear upsampling.
        score: drop_psnr
        above: [upsampler transposed]
        below: [upsampler bilinear]
      - says: Without upsampling, 3x3 kernels denoise better than 1x1, if stopped early.
        score: peak_psnr
        above: [ConvDecoder, upsampler none]
        below: [Deep Decoder, upsampler none]
