"""The failures that users are told about in one line, without a traceback."""


class DipexpError(Exception):
    """A failure whose message names the cause and, where there is one, what to type."""


class ConfigError(DipexpError, ValueError):
    """An option is mistyped, out of range, or has no meaning beside another."""


class DataError(DipexpError, ValueError):
    """An input cannot be read, or can be read in more than one way."""


class FitError(DipexpError, RuntimeError):
    """A fit diverged, so it has no result."""
