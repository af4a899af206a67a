# @package _global_
# The protocol of the first paper is the default of every group.
recipe: paper
