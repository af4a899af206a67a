name: mri
