name: adjoint
