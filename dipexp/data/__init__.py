"""Reading scans and pictures, and writing them for other tools."""
