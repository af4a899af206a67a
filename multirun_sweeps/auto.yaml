title: What each part of recipe=auto is worth
protocol: recipe=auto uncertainty=false
tables:
  - rows:
      Whole: recipe=auto
      Classical start alone: recipe=wavelet
      Zero-filled start: solver=zero_filled
      Plain U-Net as the denoiser: arch=unet arch.depth=1
      Adam: optimizer=adam lr=0.002
      Patches not turned: loss.turn=false
      Patches not zoomed: loss.zoom=[1,1]
      Phase left in: input.phase_blur=null
      No jitter: input.jitter=0
      Loose crop of the maps: coils.crop=0.8
      One set of maps: coils.sets=1
      No check: stop=last
    columns: ""
    scores: [psnr, ssim, seconds]
    claims:
      - {says: The network improves on its classical start., above: [Whole], below: [Classical start alone]}
