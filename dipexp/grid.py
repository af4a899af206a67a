"""Where the centre of an image or of k-space lies, for NumPy and torch alike."""


def middle(size: int, kept: int) -> slice:
    """The `kept` indices about `size // 2`, which becomes `kept // 2`."""
    start = size // 2 - kept // 2
    return slice(start, start + kept)
