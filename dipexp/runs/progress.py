"""The progress bar of a run."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

type Report = Callable[[float, dict[str, float]], None]
"""Takes the slices dealt with so far, a fraction included, and the latest metrics."""


def bar(total: int, done: int = 0) -> tqdm:
    """A bar over slices. In a log file, it prints less often."""
    form = "{percentage:3.0f}%|{bar:20}| {n:.1f}/{total} slices [{elapsed}<{remaining}]{postfix}"
    shown = tqdm(total=total, initial=done, bar_format=form, smoothing=0, miniters=0)
    if not shown.fp.isatty():
        shown.mininterval = 10
    return shown


@contextmanager
def progress_bar(total: int, done: int) -> Iterator[Report]:
    with bar(total, done) as shown:

        def report(slices: float, metrics: dict[str, float]) -> None:
            forms = {"loss": "loss {:.4g}", "psnr": "PSNR {:.2f} dB"}
            if known := [form.format(metrics[m]) for m, form in forms.items() if m in metrics]:
                shown.set_postfix_str(", ".join(known), refresh=False)
            if not slices:  # The fitting begins: start-up says nothing about the time left.
                shown.unpause()
                shown.refresh()
            shown.update(min(done + slices, total) - shown.n)

        yield report
