"""Reading scans and pictures, and writing them for other tools. NumPy only."""

from dipexp.data.opening import from_array, open_scan
from dipexp.data.scan import Scan
from dipexp.data.selection import select
from dipexp.data.slice import Picture, Slice
from dipexp.data.source import Source, find_scans

__all__ = ["Picture", "Scan", "Slice", "Source", "find_scans", "from_array", "open_scan", "select"]
