"""ISMRMRD raw data. Its records are read in bulk, which the `ismrmrd` package cannot do."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from dipexp.data.formats import readouts
from dipexp.data.formats.assembly import assemble
from dipexp.data.formats.header import parse_header
from dipexp.data.volume import Volume
from dipexp.errors import DataError

# On import it turns on every warning of the process, and then causes some.
with warnings.catch_warnings(record=True, action="ignore"):
    import ismrmrd

NOT_OF_THE_IMAGE = (
    ismrmrd.ACQ_IS_NAVIGATION_DATA,
    ismrmrd.ACQ_IS_PHASECORR_DATA,
    ismrmrd.ACQ_IS_HPFEEDBACK_DATA,
    ismrmrd.ACQ_IS_DUMMYSCAN_DATA,
    ismrmrd.ACQ_IS_RTFEEDBACK_DATA,
    ismrmrd.ACQ_IS_SURFACECOILCORRECTIONSCAN_DATA,
    ismrmrd.ACQ_IS_PHASE_STABILIZATION_REFERENCE,
    ismrmrd.ACQ_IS_PHASE_STABILIZATION,
)
BATCH = 128


def read_ismrmrd(path: Path, group: str) -> Volume:
    with h5py.File(path, "r") as file:
        xml, records = file[group]["xml"][()], file[group]["data"]
        if len(records) > path.stat().st_size // 8:
            raise DataError(f"its header claims {len(records)} readouts, more than it holds")
        # Whole records are read: asking HDF5 for the heads alone loads the samples and keeps them.
        starts = range(0, len(records) or 1, BATCH)
        heads = np.concatenate([records[start : start + BATCH]["head"].copy() for start in starts])
    table = np.zeros(len(heads), readouts.READOUT)
    table["kind"] = _kinds(heads)
    spaces = heads["encoding_space_ref"]
    space = int(np.bincount(spaces[table["kind"] == readouts.IMAGE], minlength=1).argmax())
    encoding = parse_header(xml, space)

    counters = heads["idx"]
    table["step"] = np.c_[counters["kspace_encode_step_1"], counters["kspace_encode_step_2"]]
    for other in np.unique(spaces[table["kind"] != readouts.NOISE]).tolist():
        own, rows = encoding, (spaces == other) & (table["kind"] != readouts.NOISE)
        if other != space:  # Another encoding can calibrate this one if it sees the same field.
            calibrates = rows & (table["kind"] == readouts.CALIBRATION)
            own = parse_header(xml, other) if calibrates.any() else encoding
            usable = calibrates & np.allclose(own.fov, encoding.fov, rtol=0.01)
            table["kind"][rows & ~usable] = readouts.OTHER
        limits = zip(own.limits, own.matrix[1:], strict=True)
        table["step"][rows] -= [limit[2] if limit else size // 2 for limit, size in limits]
    table["where"] = np.arange(len(heads))
    table["coils"], table["samples"] = heads["active_channels"], heads["number_of_samples"]
    table["discard"] = np.c_[heads["discard_pre"], heads["discard_post"]]
    table["echo"], table["dwell"] = heads["center_sample"], heads["sample_time_us"]
    table["reverse"], table["slice"] = _flagged(heads, ismrmrd.ACQ_IS_REVERSE), counters["slice"]
    table["frame"] = readouts.frame_numbers(
        *(counters[name] for name in ("repetition", "set", "phase", "contrast"))
    )
    table["position"] = heads["position"]
    table["directions"] = np.stack([heads[f"{axis}_dir"] for axis in ("read", "phase", "slice")], 1)

    def fetch(rows: readouts.Table) -> Iterator[NDArray[np.complex64]]:
        with h5py.File(path, "r") as file:
            records = file[group]["data"]
            for start in range(0, len(rows), BATCH):
                batch = rows[start : start + BATCH]
                for row, data in zip(batch, records[batch["where"]]["data"], strict=True):
                    if len(data) != 2 * int(row["coils"]) * int(row["samples"]):
                        raise DataError(f"readout {row['where']} is not the size its header claims")
                    yield data.view(np.complex64).reshape(row["coils"], row["samples"])

    return assemble("ISMRMRD", table, fetch, encoding)


def _flagged(heads: NDArray[Any], *flags: int) -> NDArray[np.bool_]:
    return heads["flags"] & np.uint64(sum(1 << (flag - 1) for flag in flags)) != 0


def _kinds(heads: NDArray[Any]) -> NDArray[Any]:
    kinds = {
        readouts.NOISE: _flagged(heads, ismrmrd.ACQ_IS_NOISE_MEASUREMENT),
        readouts.OTHER: _flagged(heads, *NOT_OF_THE_IMAGE) | (heads["number_of_samples"] == 0),
        readouts.IMAGE: _flagged(heads, ismrmrd.ACQ_IS_PARALLEL_CALIBRATION_AND_IMAGING),
        readouts.CALIBRATION: _flagged(heads, ismrmrd.ACQ_IS_PARALLEL_CALIBRATION),
    }
    return np.select(list(kinds.values()), list(kinds), readouts.IMAGE)
