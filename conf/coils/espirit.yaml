name: espirit
_target_: dipexp.coils.models.Espirit
region: 48  # most samples a side that calibrate
kernel: 6
threshold: 0.02  # singular values kept, relative to the largest
crop: 0.96  # maps are zero where their eigenvalue is lower
second_crop: 0.9  # the same for the second set
sets: 2  # at most; a second is kept only where the image wraps around
