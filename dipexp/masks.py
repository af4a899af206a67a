"""Undersampling patterns.

Each takes the `support` (row, column) of a scan, which leaves its padding out, and keeps
1 / `acceleration` of it, with a fully sampled centre.
"""

import torch
from torch import Generator, Tensor

from dipexp.errors import ConfigError
from dipexp.grid import middle

PAPER_LINES, PAPER_ACCELERATION, PAPER_WIDTH = 25, 4, 320


def equispaced(
    support: Tensor, generator: Generator, acceleration: float, center_lines: int | None
) -> Tensor:
    """The centre columns, and the others evenly spread."""
    columns, outer, count = _centre_columns(support, acceleration, center_lines)
    columns[outer[((torch.arange(count) + 0.5) * len(outer) / count).long()]] = True
    return support & columns


def random(
    support: Tensor, generator: Generator, acceleration: float, center_lines: int | None
) -> Tensor:
    """The centre columns, and the others drawn uniformly."""
    columns, outer, count = _centre_columns(support, acceleration, center_lines)
    columns[outer[torch.randperm(len(outer), generator=generator)[:count]]] = True
    return support & columns


def variable_density_2d(
    support: Tensor, generator: Generator, acceleration: float, center_lines: int | None
) -> Tensor:
    """A square centre, and single samples drawn more densely near it."""
    side = centre_width(int(support.any(0).sum()), acceleration, center_lines)
    rows, columns = support.shape
    mask = torch.zeros_like(support)
    mask[middle(rows, min(side, rows)), middle(columns, min(side, columns))] = True
    mask &= support
    allowed, centre = round(int(support.sum()) / acceleration), int(mask.sum())
    _check_centre(centre, allowed, acceleration, "samples")
    density = (1 + (4 * radius(support)) ** 2) ** -1 * (support & ~mask)
    race = density / torch.empty_like(density).exponential_(generator=generator)
    mask.view(-1)[race.flatten().topk(allowed - centre).indices] = True
    return mask


def radius(support: Tensor) -> Tensor:
    """Each position's distance from the centre of k-space, 1 at the middle of an edge."""
    rows, columns = (
        (torch.arange(len(used), device=used.device) - len(used) // 2) / (used.sum() / 2)
        for used in (support.any(1), support.any(0))
    )
    return torch.hypot(rows[:, None], columns)


def hold_out(mask: Tensor, share: float, generator: Generator, block: int = 1) -> Tensor:
    """A uniformly drawn `share` of the samples of `mask`, in squares of side `block`, as a mask."""
    index = mask.flatten().nonzero()[:, 0]
    rank = torch.rand(mask.shape, generator=generator, device=generator.device)
    order = rank[*(mask.nonzero() // block).T].argsort(stable=True)
    held = torch.zeros(mask.numel(), dtype=torch.bool, device=mask.device)
    held[index[order[: max(1, round(share * len(index)))]]] = True
    return held.view(mask.shape)


def centre_width(columns: int, acceleration: float, center_lines: int | None) -> int:
    """Of the fully sampled centre, for a scan of so many `columns`."""
    if center_lines is not None:
        return center_lines
    narrower = min(1, columns / PAPER_WIDTH)
    return max(1, round(PAPER_LINES * narrower * min(1, PAPER_ACCELERATION / acceleration)))


def _centre_columns(
    support: Tensor, acceleration: float, center_lines: int | None
) -> tuple[Tensor, Tensor, int]:
    """The centre as a mask of columns, the indices of the others, and how many of those to take."""
    used = support.any(0)
    centre = centre_width(int(used.sum()), acceleration, center_lines)
    allowed = round(int(used.sum()) / acceleration)
    _check_centre(centre, allowed, acceleration, "lines")
    columns = torch.zeros_like(used)
    columns[middle(len(used), centre)] = True
    return columns, (used & ~columns).nonzero()[:, 0], allowed - centre


def _check_centre(centre: int, allowed: int, acceleration: float, unit: str) -> None:
    if max(centre, 1) > allowed:
        raise ConfigError(
            f"the mask's centre takes {centre} {unit}, but {acceleration:g}x allows {allowed} on "
            "this scan: lower mask.center_lines= or mask.acceleration="
        )
