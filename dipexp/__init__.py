"""Accelerated MRI from one undersampled scan, with untrained networks."""

from dipexp.api import reconstruct

__all__ = ["reconstruct"]
