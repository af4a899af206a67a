"""Siemens twix (`.dat`), from VB to XA. twixtools parses the protocol and defines the records.

Its own reader is not used, as it keeps an object for every channel of every readout, and takes
a truncated file for a shorter scan.
"""

import contextlib
import ctypes
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation
from twixtools import hdr_def, helpers, mdh_def, twixprot

from dipexp.data.formats import readouts
from dipexp.data.formats.assembly import assemble
from dipexp.data.formats.header import Encoding, check_supported
from dipexp.data.volume import Volume
from dipexp.errors import DataError

NOT_OF_THE_IMAGE = (
    "RTFEEDBACK",
    "HPFEEDBACK",
    "REFPHASESTABSCAN",
    "PHASESTABSCAN",
    "PHASCOR",
    "RETRO_DUMMYSCAN",
    "noname60",
)
FRAME_COUNTERS = ("Rep", "Set", "Phs", "Eco", "Ida", "Idb", "Idc", "Idd", "Ide")
TRAJECTORIES = {2: "radial", 4: "spiral", 8: "BLADE"}
CALIBRATION_MODES = {2: "embedded", 4: "separate"}


def read_twix(path: Path) -> Volume:
    """Read the last measurement. Those before it are adjustments, and may hold its noise scan."""
    with path.open("rb") as file:
        modern = bool(helpers.idea_version_check(file)[0])
        *adjustments, (start, end) = _measurements(file, path.stat().st_size, modern)
        heads, where = _walk(file, start, end, modern)
        file.seek(start)
        with contextlib.redirect_stdout(io.StringIO()):
            protocol = twixprot.parse_twix_hdr(file)
        table = _table(heads, where)
        encoding, quieter = _encoding(protocol, table), _at_lower_gain(heads, table)
        factors = _correction_factors(protocol, int(quieter["coils"][0])) if len(quieter) else 1
        for span in reversed(adjustments):
            if not (table["kind"] == readouts.NOISE).any():
                earlier = _table(*_walk(file, *span, modern))
                table = np.r_[earlier[earlier["kind"] == readouts.NOISE], table]
    before = ctypes.sizeof(mdh_def.Channel_header if modern else mdh_def.VB17_header)
    corrected = set(quieter["where"].tolist())

    def fetch(rows: readouts.Table) -> Iterator[NDArray[np.complex64]]:
        with path.open("rb") as file:
            for row in rows:
                channel = np.dtype([("head", f"V{before}"), ("data", "<c8", (row["samples"],))])
                file.seek(row["where"])
                raw = file.read(channel.itemsize * int(row["coils"]))
                data = np.frombuffer(raw, channel, row["coils"])["data"]
                yield data * factors if row["where"] in corrected else data

    return assemble("Siemens twix", table, fetch, encoding)


def _measurements(file: IO[bytes], size: int, modern: bool) -> list[tuple[int, int]]:
    if not modern:
        return [(0, size)]
    file.seek(0)
    layout = hdr_def.MultiRaidFileHeader
    index = np.frombuffer(file.read(layout.itemsize), layout, 1)[0]
    entries = index["entry"][: index["hdr"]["count_"]]
    spans = [
        (int(e["off_"]), int(e["off_"]) + int(e["len_"]) if e["len_"] else size) for e in entries
    ]
    if not spans:
        raise DataError("it is not a Siemens twix file")
    if any(end > size for _, end in spans):
        raise DataError("truncated: its header claims more data than it holds")
    return spans


def _bits(*flags: str) -> int:
    return sum(1 << mdh_def.mask_dict[flag] for flag in flags)


def _walk(file: IO[bytes], start: int, end: int, modern: bool) -> tuple[NDArray[Any], list[int]]:
    """The header of each readout of a measurement, and where its first channel starts."""
    record = mdh_def.Scan_header if modern else mdh_def.VB17_header
    size = ctypes.sizeof(record)
    once, each = (size, ctypes.sizeof(mdh_def.Channel_header)) if modern else (0, size)
    last, sync = _bits("ACQEND"), _bits("SYNCDATA")
    file.seek(start)
    place, heads = start + int.from_bytes(file.read(4), "little"), bytearray()
    where: list[int] = []
    ended = False
    while place + size <= end:
        file.seek(place)
        head = record.from_buffer_copy(raw := file.read(size))
        if ended := bool(head.EvalInfoMask & last):
            break
        if head.EvalInfoMask & sync:
            place += max(int(mdh_def.get_dma_len(head)), size)
        elif head.UsedChannels:
            heads += raw
            where.append(place + once)
            place += once + head.UsedChannels * (each + 8 * head.SamplesInScan)
        else:
            break
    # Newer files state each measurement's length, so theirs is whole even without an end mark.
    if not (ended or (modern and 0 <= end - place < hdr_def.align_to_nbytes)):
        raise DataError("truncated, or not a Siemens twix file: its measurement has no end")
    return np.frombuffer(heads, np.dtype(record)), where


def _table(heads: NDArray[Any], where: list[int]) -> readouts.Table:
    def flagged(*flags: str) -> NDArray[np.bool_]:
        return heads["EvalInfoMask"] & np.uint64(_bits(*flags)) != 0

    kinds = {
        readouts.NOISE: flagged("NOISEADJSCAN"),
        readouts.OTHER: flagged(*NOT_OF_THE_IMAGE),
        readouts.IMAGE: flagged("PATREFANDIMASCAN"),
        readouts.CALIBRATION: flagged("PATREFSCAN"),
    }
    table, counters = np.zeros(len(heads), readouts.READOUT), heads["Counter"]
    table["kind"] = np.select(list(kinds.values()), list(kinds), readouts.IMAGE)
    table["where"], table["coils"] = where, heads["UsedChannels"]
    table["samples"], table["echo"] = heads["SamplesInScan"], heads["CenterCol"]
    table["discard"] = np.c_[heads["CutOff"]["Pre"], heads["CutOff"]["Post"]]
    table["reverse"], table["slice"] = flagged("REFLECT"), counters["Sli"]
    table["step"] = np.c_[counters["Lin"], counters["Par"]]
    centres = np.c_[heads["CenterLin"], heads["CenterPar"]]
    unstated = (table["step"].max(0, initial=0) + 1) // 2
    table["step"] -= np.where(centres.any(0), centres, unstated)
    table["frame"] = readouts.frame_numbers(*(counters[name] for name in FRAME_COUNTERS))
    place = heads["SliceData"]
    table["position"] = np.stack([place["SlicePos"][axis] for axis in ("Sag", "Cor", "Tra")], 1)
    turned = np.isclose(np.linalg.norm(place["Quaternion"], axis=1), 1, atol=1e-3)
    if turned.any():  # The rotation's columns are phase, readout and slice.
        matrices = Rotation.from_quat(place["Quaternion"][turned][:, [1, 2, 3, 0]]).as_matrix()
        table["directions"][turned] = matrices.mT[:, [1, 0, 2]]
    return table


def _at_lower_gain(heads: NDArray[Any], table: readouts.Table) -> readouts.Table:
    """Turbo spin echoes may take their central lines at another gain than the rest."""
    flagged = heads["EvalInfoMask"] & np.uint64(_bits("RAWDATACORRECTION")) != 0
    image = flagged[table["kind"] == readouts.IMAGE]
    return table[flagged & (image.any() and not image.all())]


def _correction_factors(protocol: dict[str, Any], coils: int) -> NDArray[np.complex64]:
    """(coil, 1). The protocol lists each channel as its name, a scale and this factor's parts."""
    text = "".join(buffer for buffer in protocol.values() if isinstance(buffer, str))
    number = r"\s*\{\s*([-+.\de]*)\s*\}"
    listed = re.findall(r'\{\s*"[^"]*"\s*\}' + 3 * number, text.partition('"CoilSelects"')[2])
    factors = [complex(float(real or 0), float(imag or 0)) for _, real, imag in listed[:coils]]
    if len(factors) < coils or not all(factors):
        raise DataError("some of its lines need raw data correction factors that its header lacks")
    return np.array(factors, np.complex64)[:, None]


def _encoding(protocol: dict[str, Any], table: readouts.Table) -> Encoding:
    def number(*keys: Any) -> float:
        node: Any = protocol
        try:
            for key in keys:
                node = node[key]
            return float(int(node, 0) if isinstance(node, str) else node)
        except (LookupError, TypeError, ValueError):
            return 0.0

    def kspace(key: str) -> float:
        return number("MeasYaps", "sKSpace", key)

    check_supported(
        TRAJECTORIES.get(int(kspace("ucTrajectory")), "cartesian"),
        number("MeasYaps", "sSliceAcceleration", "lMultiBandFactor"),
    )
    fov = [
        number("MeasYaps", "sSliceArray", "asSlice", 0, key)
        for key in ("dReadoutFOV", "dPhaseFOV", "dThickness")
    ]
    steps = table["step"][table["kind"] == readouts.IMAGE]
    reach = np.maximum(-2 * steps, 2 * steps + 1).max(0, initial=1).tolist()
    base = int(kspace("lBaseResolution"))
    image = (
        base,
        round(base * fov[1] / fov[0]) if fov[0] else 0,
        int(kspace("lImagesPerSlab")) if reach[1] > 1 else 1,
    )
    # How much wider than the image the encoded field is, along each axis.
    wider = (
        number("Meas", "flReadoutOSFactor") or 2.0,
        1 + kspace("dPhaseOversamplingForDialog"),
        1 + (kspace("dSliceOversamplingForDialog") if reach[1] > 1 else 0),
    )
    matrix = [
        max(round(size * factor), least)
        for size, factor, least in zip(image, wider, (0, *reach), strict=True)
    ]
    x, y, z = (round(size / factor) for size, factor in zip(matrix, wider, strict=True))
    return Encoding(
        matrix=(matrix[0], matrix[1], matrix[2]),
        fov=(fov[0] * wider[0], fov[1] * wider[1], fov[2] * wider[2]),
        recon_matrix=(x, y, z),
        recon_fov=(fov[0], fov[1], fov[2]),
        calibration=CALIBRATION_MODES.get(int(number("MeasYaps", "sPat", "ucRefScanMode")), ""),
        siemens=True,
    )
