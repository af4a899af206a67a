"""Scores and numbers as people read them."""

from dipexp.reporting.statistics import Difference
from dipexp.runs.amounts import count

_WORDS = {"psnr": "PSNR", "ssim": "SSIM", "masked": "masked-region", "acquired": "acquired-region"}


def title(score: str) -> str:
    reading, _, rest = score.partition("_")
    if reading == "paper":
        return f"{title(rest)}, scored as in the paper"
    if reading == "drop":
        return f"Fall from the peak of {_plain(rest)}"
    text = _plain(score)
    return text[0].upper() + text[1:]


def _plain(score: str) -> str:
    text = " ".join(_WORDS.get(word, word) for word in score.split("_"))
    return f"{text} (dB)" if score.endswith("psnr") else text


def lower_is_better(score: str) -> bool:
    return score in {"seconds", "steps", "parameters"} or score.startswith("drop_")


def number(score: str, value: float, sign: str = "") -> str:
    if score == "parameters":
        return f"{value / 1e6:{sign}z.3f} M"
    digits = 3 if score.endswith("ssim") else {"steps": 0, "seconds": 1}.get(score, 2)
    return f"{value:{sign}z.{digits}f}"


def gap(score: str, found: Difference) -> str:
    """Such as `+3.21 (2.80 to 3.62; 50 slices)`."""
    pairs = count(found.pairs, found.unit)
    if found.interval:
        low, high = (number(score, end) for end in found.interval)
        pairs = f"{low} to {high}; {pairs}"
    return f"{number(score, found.mean, '+')} ({pairs})"
