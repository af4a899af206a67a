name: espirit
_target_: dipexp.coils.models.Espirit
region: 48  # most samples a side that calibrate
kernel: 6  # most samples a side of a calibration window
threshold: 0.015  # singular values kept, relative to the largest
crop: 0.99  # maps are zero outside this eigenvalue, or a lower one if the anatomy needs it
second_crop: 0.9  # the second set is zero below this eigenvalue, or a lower one if a wrap needs it
sets: 2  # at most; a second is kept only where the image wraps around
