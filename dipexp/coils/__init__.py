"""What a scan's own samples say of its receive coils: their maps and their noise."""
