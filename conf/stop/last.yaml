name: last
_target_: dipexp.stopping.Stop
