"""The part of a run's config that reading depends on, checked once."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dipexp.data.volume import MAX_COILS, MAX_SIDE, MIN_SIDE
from dipexp.errors import ConfigError
from dipexp.rules import FLAG, NULL, either, one_of, whole

DOMAINS = ("auto", "kspace", "image", "corner", "fft", "fftshift")
AXES = {
    "slice": ("slice", "slices", "frame", "echo"),
    "coil": ("coil", "coils", "channel"),
    "row": ("row", "rows", "readout", "kx"),
    "column": ("column", "columns", "col", "phase", "ky"),
    "partition": ("partition", "kz"),
    "complex": ("complex",),
}


@dataclass(frozen=True)
class Options:
    task: str = "mri"
    key: str | None = None
    axes: tuple[str, ...] | None = None
    domain: str = "auto"
    prewhiten: bool = True
    compress: int | None = None
    size: tuple[int, int] | None = None
    coils: int = 8
    mask: Mapping[str, Any] = field(default_factory=dict)
    """The run's `mask` group."""
    mask_path: str | None = None
    maps_path: str | None = None

    @classmethod
    def of(cls, cfg: Mapping[str, Any]) -> "Options":
        data, mask, coils = (cfg.get(group) or {} for group in ("data", "mask", "coils"))
        key, coil_count = data.get("key"), either(whole(1, MAX_COILS), NULL)
        return cls(
            task=(cfg.get("task") or {}).get("name", "mri"),
            key=None if key is None else str(key).strip("/"),
            axes=_axes(data.get("axes")),
            domain=one_of(*DOMAINS).check("data.domain", data.get("domain") or "auto"),
            prewhiten=FLAG.check("data.prewhiten", data.get("prewhiten", True)),
            compress=coil_count.check("data.compress", data.get("compress")),
            size=_size(data.get("size")),
            coils=coil_count.check("data.coils", data.get("coils")) or cls.coils,
            mask=dict(mask),
            mask_path=str(mask["path"]) if mask.get("name") == "file" else None,
            maps_path=str(coils["path"]) if coils.get("name") == "file" else None,
        )


def _size(value: Any) -> tuple[int, int] | None:
    if value is None:
        return None
    sides: list[Any] = [value] * 2 if isinstance(value, int | float | str) else list(value)
    if len(sides) != 2 or None in sides:
        raise ConfigError(f"data.size={value} must be two numbers, as in data.size=[64,48]")
    rows, columns = (whole(MIN_SIDE, MAX_SIDE).check("data.size", side) for side in sides)
    return rows, columns


def _axes(value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    typed = re.findall(r"\w+", str(value).lower())
    meanings = {alias: axis for axis, aliases in AXES.items() for alias in aliases}
    axes = tuple(meanings.get(name, "?") for name in typed)
    once = [axis for axis in axes if axis != "slice"]
    if "?" in axes or len(set(once)) < len(once) or not {"row", "column"} <= set(axes):
        raise ConfigError(
            f"data.axes=[{','.join(typed)}] must name row and column, and may name coil, "
            "partition, complex (once each) and slice, as in data.axes=[row,column,coil]"
        )
    return axes
