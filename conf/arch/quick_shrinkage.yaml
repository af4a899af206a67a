defaults: [shrinkage, _self_]
name: quick_shrinkage
width: 32
