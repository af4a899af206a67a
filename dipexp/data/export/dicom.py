"""One series of DICOM MR images. It names no patient, date, site or source file."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, uid

from dipexp.data.volume import Geometry
from dipexp.files import atomic

WHITE = 65535
LEFT_EMPTY = (
    "PatientName PatientID PatientBirthDate PatientSex PatientPosition StudyDate StudyTime StudyID "
    "ReferringPhysicianName AccessionNumber PositionReferenceIndicator Manufacturer Laterality "
    "ScanOptions MRAcquisitionType RepetitionTime EchoTime EchoTrainLength"
)
"""What the standard requires to be present, though it may have no value."""


def write_dicom(
    folder: Path, images: NDArray[np.float32], indices: Sequence[int], geometry: Geometry | None
) -> None:
    """Pixels are 16-bit, and the real-world value mapping brings them back to the scan's units.

    `RescaleSlope` would too, but viewers show a black image where all values are below 1.
    """
    geometry = geometry or Geometry.unknown(max(indices) + 1)
    slope = float(images.max()) / WHITE or 1.0
    digest = hashlib.sha256(folder.name.encode(errors="replace") + images.tobytes()).hexdigest()

    def identifier(role: str) -> str:
        """The same images get the same identifiers, so a repeated export stays one series."""
        number = int.from_bytes(hashlib.sha256(f"{digest} {role}".encode()).digest()[:16])
        return f"2.25.{number}"

    for index, image in zip(indices, images, strict=True):
        corner, (down, across) = geometry.place(index, image.shape)
        data = Dataset()
        for keyword in LEFT_EMPTY.split():
            setattr(data, keyword, None)
        data.SOPClassUID, data.SOPInstanceUID = uid.MRImageStorage, identifier(str(index))
        data.StudyInstanceUID, data.SeriesInstanceUID = identifier("study"), identifier("series")
        data.FrameOfReferenceUID = identifier("frame")
        data.Modality, data.ImageType = "MR", ["DERIVED", "SECONDARY", "OTHER"]
        data.ScanningSequence, data.SequenceVariant = "RM", "NONE"
        data.SeriesNumber, data.InstanceNumber = 1, index + 1
        data.AcquisitionNumber = index // geometry.places + 1
        unplaced = "" if geometry.directions is not None else ", orientation unknown"
        data.SeriesDescription = f"dipexp, for research only{unplaced}"
        data.PixelSpacing = _decimals(geometry.pixel)
        data.SliceThickness = _decimal(geometry.thickness)
        data.ImagePositionPatient = _decimals(corner)
        data.ImageOrientationPatient = _decimals([*across, *down])
        data.WindowCenter, data.WindowWidth = (WHITE + 1) // 2, WHITE + 1
        data.RealWorldValueMappingSequence = [_mapping(slope)]
        levels = np.round(image / np.float64(slope)).clip(0, WHITE).astype(np.uint16)
        data.set_pixel_data(levels, "MONOCHROME2", 16, generate_instance_uid=False)
        with atomic(folder / f"{index:04d}.dcm") as scratch:
            data.save_as(scratch, enforce_file_format=True)


def _mapping(slope: float) -> Dataset:
    unit, mapping = Dataset(), Dataset()
    unit.CodeValue, unit.CodingSchemeDesignator, unit.CodeMeaning = "1", "UCUM", "no units"
    mapping.MeasurementUnitsCodeSequence = [unit]
    mapping.LUTLabel, mapping.LUTExplanation = "MAGNITUDE", "In the units of the raw data"
    mapping.add_new("RealWorldValueFirstValueMapped", "US", 0)
    mapping.add_new("RealWorldValueLastValueMapped", "US", WHITE)
    mapping.RealWorldValueIntercept, mapping.RealWorldValueSlope = 0.0, slope
    return mapping


def _decimal(value: float) -> str:
    """Within the 16 characters that DICOM allows."""
    return f"{value:.9g}"


def _decimals(values: Iterable[float]) -> list[str]:
    return [_decimal(value) for value in values]
