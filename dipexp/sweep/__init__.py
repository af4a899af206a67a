"""Sweeps: from a file or a grid to cells, and from cells to jobs."""
