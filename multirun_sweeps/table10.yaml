paper: Towards Architecture-Insensitive Untrained Network Priors for Accelerated MRI
experiments:
  table10:
    title: "Table 10: upsamplers of the decoders (brain)"
    protocol: data.count=50 data.acquisition=[AXT1PRE]
    published: brain
  fig9: # the curves of Table 10's cells
    title: "Fig. 9: upsamplers and overfitting (brain)"
    protocol: data.count=30 data.acquisition=[AXT1PRE]
tables:
  - rows:
      ConvDecoder: arch=conv_decoder
      Deep Decoder: arch=deep_decoder
    columns:
      No upsampling: upsampler=none
      Nearest: upsampler=nearest
      Bilinear: upsampler=bilinear
      Kaiser: upsampler=kaiser # in the last 5 stages; for knees, add upsampler.stages=2
    baseline: Nearest
    scores: [paper_psnr, parameters]
    published:
      brain:
        paper_psnr: [[28.69, 31.78, 32.31, 32.48], [24.55, 27.10, 31.36, 32.68]]
        parameters: [[4.1e+6, 4.1e+6, 4.1e+6, 4.1e+6], [0.47e+6, 0.47e+6, 0.47e+6, 0.47e+6]]
    claims:
      - {says: Upsampling does better than none., above: [Nearest], below: [No upsampling]}
      - {says: Bilinear does better than nearest., above: [Bilinear], below: [Nearest]}
      - {says: The Kaiser filter does better than bilinear., above: [Kaiser], below: [Bilinear]}
      - says: With the Kaiser filter, Deep Decoder is on a par with ConvDecoder.
        above: [Deep Decoder, Kaiser]
        below: [ConvDecoder, Kaiser]
        margin: 0.5
      - says: Stronger attenuation reduces overfitting.
        score: drop_masked_psnr
        above: [Nearest]
        below: [Kaiser]
