"""The reconstruction of a slice, from its samples to its scored image."""
