name: tv
_target_: dipexp.solvers.TotalVariation
weight: null  # null: chosen on held-out samples
steps: 100
