"""Labels and folder names from overrides. Labels reach reports and wandb, so they hold no path."""

import os
import re
from functools import cache
from pathlib import Path

from dipexp.config.overrides import Settings, is_path, parse
from dipexp.config.private_hydra import ARCHITECTURES
from dipexp.runs.digests import digest

SHAPE = ("arch.depth", "arch.skips", "arch.width")
_LONGEST = 150


@cache
def meaning(key: str, text: str) -> object:
    """A value in a form that is equal for `1` and `1.0`, and for `[tv,l2]` and `[l2,tv]`."""
    value = parse(f"key={text}").value()
    if key == "reg":
        return sorted(map(str, value if isinstance(value, list) else [value]))
    return value


def with_arch_name(own: Settings) -> Settings:
    """`own` with `arch=A8_full_32` in place of that depth, skips and width, if it sets all."""
    if "arch" in own or not own.keys() >= set(SHAPE):
        return own
    name = "A" + "_".join(own[key] for key in SHAPE)
    if name not in ARCHITECTURES:
        return own
    return {"arch": name} | {key: text for key, text in own.items() if key not in SHAPE}


def label(own: Settings) -> str:
    """Such as `bandlimit+lipschitz, width 64`."""
    parts = []
    for key, text in own.items():
        bare, word = key.lstrip("+"), _word(key, text)
        if text == "???":
            continue
        if (is_path(key) and text != "null") or os.sep in text:
            parts.append(f"{bare} {_tag(text)}")
        elif bare in {"arch", "reg", "recipe", "loss", "task", "mask"} and word != "none":
            parts.append(word)
        else:
            parts.append(f"{bare.removeprefix('arch.')} {word}")
    return ", ".join(parts)


def folder_name(own: Settings) -> str:
    """Such as `arch=A8_full_32,reg=bandlimit+lipschitz`. No two cells share a name."""
    parts = []
    for key, text in sorted(own.items()):
        word = _word(key, text)
        if is_path(key):
            word = f"{Path(word).name} {_tag(text)}"
        safe = re.sub(r"[^\w.+-]", "_", word)
        suffix = "" if safe == word or is_path(key) else f"_{_tag(text)}"
        parts.append(f"{key.lstrip('+~').replace('/', '.')}={safe}{suffix}")
    name = ",".join(parts) or "cell"
    return name if len(name.encode()) <= _LONGEST else f"{name[: _LONGEST // 4]}_{digest(name)}"


def _tag(text: str) -> str:
    return digest(text)[:8]


def _word(key: str, text: str) -> str:
    if text[:1] in {"'", '"'}:
        return str(meaning(key, text))
    return text.strip("[]").replace(",", "+") or "none"
