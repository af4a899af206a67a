name: zero_filled
_target_: dipexp.solvers.Solver
