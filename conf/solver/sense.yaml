name: sense
_target_: dipexp.solvers.Sense
weight: 0.01
steps: 30
