"""The report's images: one slice, as each entry of a table reconstructs it."""

import io
from base64 import b64encode
from collections import Counter
from dataclasses import dataclass

import numpy as np
from PIL import Image

from dipexp.reporting.results import Results
from dipexp.runs.panels import panels
from dipexp.sweep.plan import Table

MOST_PICTURED = 48
_LONGEST_SIDE = 400


@dataclass(frozen=True)
class Card:
    title: str
    caption: str
    images: list[str]
    """Data URLs."""


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def gallery(table: Table, results: Results, most: int) -> list[Card]:
    """Each entry's image and error, after the reference and zero-filled image where those change.

    The slice is the middle one of those that the most entries have finished.
    """
    firsts = [
        (entry, next((c for c in results.of(entry) if c.records), None)) for entry in table.entries
    ]
    cells = [(entry, cell) for entry, cell in firsts if cell]
    finished = Counter(record.name for _, cell in cells for record in cell.records)
    common = [name for name, times in finished.items() if times == max(finished.values())]
    cards: list[Card] = []
    seen = set()
    for entry, cell in cells[:most]:
        wanted = (r for r in cell.records if r.name == common[len(common) // 2])
        record = next(wanted, cell.records[len(cell.records) // 2])
        shown = {panel.kind: panel for panel in panels(record, cell.folder.images(record.name))}
        inputs = [shown[kind] for kind in ("reference", "zero_filled") if kind in shown]
        if (key := (cell.data, record.name, shown["zero_filled"].caption)) not in seen:
            seen.add(key)
            title = " and ".join(panel.title.lower() for panel in inputs).capitalize()
            cards.append(Card(title, inputs[-1].caption, [_jpeg(panel.pixels) for panel in inputs]))
        pictures = [_jpeg(shown[kind].pixels) for kind in ("image", "error") if kind in shown]
        title = " · ".join(filter(None, (entry.row, entry.column)))
        cards.append(Card(title, shown["image"].caption, pictures))
    return cards


def _jpeg(pixels: np.ndarray) -> str:
    image, content = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    image.save(content, "JPEG", quality=92)
    return data_url(content.getvalue(), "jpeg")
