# @package _global_
# A network from dipexp.train, applied as it is, or adapted to the scan with loss=gsure.
recipe: supervised
checkpoint: ???
