"""The ISMRMRD header, which fastMRI files carry too. Nothing about the patient is read."""

import math
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree

import numpy as np

from dipexp.errors import DataError

type Sizes = tuple[int, int, int]
type Lengths = tuple[float, float, float]


@dataclass(frozen=True)
class Encoding:
    """Sizes run (readout, phase, partition), and are 0 where the header gives none."""

    matrix: Sizes
    fov: Lengths
    recon_matrix: Sizes
    recon_fov: Lengths
    limits: tuple[tuple[int, int, int] | None, ...] = (None, None)
    """The first, last and central counter of the lines, and of the partitions."""
    calibration: str = ""
    """`embedded`, `separate`, or anything else where the lines themselves must tell."""
    slice_step: float = 0.0
    noise_bandwidth: float = 1.0
    """The receiver filter's noise bandwidth, as a share of the sampling rate."""
    siemens: bool = False

    def image_size(self, axis: int) -> int:
        """How many pixels of the encoded size show the image's field of view, or 0."""
        size = self.recon_matrix[axis]
        if self.fov[axis]:  # A header may ask for coarser pixels, and cropping cannot give those.
            seen = round(self.matrix[axis] * self.recon_fov[axis] / self.fov[axis])
            return seen if size and seen > 1.05 * size else size
        return size

    def span(self, axis: int, size: int) -> range | None:
        """Where the lines (axis 1) or partitions (2) lie in a centred matrix of this size."""
        if (limits := self.limits[axis - 1]) is None:
            return None
        first, last, centre = limits
        return range(size // 2 - centre + first, size // 2 - centre + last + 1)


def check_supported(trajectory: str, bands: float) -> None:
    if trajectory != "cartesian":
        raise DataError(
            f"its trajectory is {trajectory}, and only Cartesian scans are reconstructed"
        )
    if bands > 1:
        raise DataError("it excites several slices at once, which is not supported")


def parse_header(stored: Any, space: int = 0) -> Encoding:
    """Read one encoding space, with any namespace prefix and any elements of a vendor's own."""
    text = np.asarray(stored).reshape(-1)[0]
    # Converters leave names in Latin-1 while declaring UTF-8, and all that is read here is ASCII.
    text = text if isinstance(text, str) else text.decode(errors="replace")
    root = ElementTree.fromstring(text.strip("\0 \t\r\n"))
    spaces = root.findall("{*}encoding")
    encoding = spaces[space] if space < len(spaces) else ElementTree.Element("encoding")

    def word(path: str, node: ElementTree.Element = encoding) -> str:
        return node.findtext("{*}" + path.replace("/", "/{*}"), "").strip().lower()

    def number(path: str, node: ElementTree.Element = encoding) -> float:
        value = float(word(path, node) or 0)
        return value if math.isfinite(value) and value > 0 else 0.0

    def triple(path: str, kind: type, names: Any = "xyz") -> Any:
        return tuple(kind(number(f"{path}/{name}")) for name in names)

    trajectory = word("trajectory")[:20] or "cartesian"
    bands = number("parallelImaging/multiband/multiband_factor")
    check_supported("EPI" if trajectory == "epi" else trajectory, bands)
    steps = [f"encodingLimits/kspace_encoding_step_{step}" for step in (1, 2)]
    return Encoding(
        matrix=triple("encodedSpace/matrixSize", int),
        fov=triple("encodedSpace/fieldOfView_mm", float),
        recon_matrix=triple("reconSpace/matrixSize", int),
        recon_fov=triple("reconSpace/fieldOfView_mm", float),
        limits=tuple(
            triple(step, int, ("minimum", "maximum", "center"))
            if number(f"{step}/center")
            else None
            for step in steps
        ),
        calibration=word("parallelImaging/calibrationMode").replace("external", "separate"),
        slice_step=number("spacingBetweenSlices"),
        noise_bandwidth=number("acquisitionSystemInformation/relativeReceiverNoiseBandwidth", root)
        or 1.0,
        siemens="siemens" in word("acquisitionSystemInformation/systemVendor", root),
    )
