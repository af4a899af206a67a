name: adjoint_noise
