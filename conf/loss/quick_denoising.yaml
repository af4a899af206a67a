defaults: [denoising, _self_]
name: quick_denoising
patches: 32
