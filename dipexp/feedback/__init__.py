"""A denoiser that learns from the scan's own estimate while it improves that estimate."""
