"""Composing and checking configs. Nothing here imports torch, so errors come at once."""
