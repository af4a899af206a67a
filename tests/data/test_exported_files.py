import gzip

import nibabel
import numpy as np
import pydicom
import pytest
from scan_files import (
    PATIENT,
    assert_close,
    call,
    config,
    header,
    images,
    lines,
    needs,
    read,
    read_cfl,
    volume,
    write_ismrmrd,
)
from scipy.spatial.transform import Rotation

from dipexp.data import from_array
from dipexp.data.export import FORMATS, check_formats, export
from dipexp.errors import ConfigError

READ, PHASE, NORMAL = Rotation.from_euler("xyz", [20, -35, 50], degrees=True).as_matrix()
CENTRES = np.array([10, -20, 30]) + 6 * np.array([0, 2, 1, 3])[:, None] * NORMAL


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """Two repetitions of four oblique slices, interleaved, with pixels of 2 mm by 3 mm."""
    readouts = [
        readout
        for index, kspace in enumerate(1e-7 * volume(8, 2, (15, 12)))
        for readout in lines(
            kspace,
            slice=index % 4,
            repetition=index // 4,
            position=tuple(CENTRES[index % 4]),
            read_dir=tuple(READ),
            phase_dir=tuple(PHASE),
        )
    ]
    path = tmp_path_factory.mktemp("scan") / "scan.h5"
    return read(write_ismrmrd(path, readouts, header((15, 12))))


def exported(name, folder, scan, indices):
    (path,) = export([name], folder, scan, indices, images(scan)[indices])
    return path


def place(index, row, column):
    return CENTRES[index % 4] + 2 * (row - 7) * READ + 3 * (column - 6) * PHASE


@pytest.mark.parametrize("indices", [[0, 1, 2, 3], [1], [0, 1], list(range(8))])
def test_nifti_puts_each_voxel_where_the_scanner_had_it(tmp_path, scan, indices):
    nifti = nibabel.load(exported("nifti", tmp_path, scan, indices))
    data = nifti.get_fdata().reshape(*nifti.shape[:3], -1)
    assert data.size == len(indices) * 15 * 12
    assert nifti.header["sform_code"] == nifti.header["qform_code"] == 1
    np.testing.assert_allclose(nifti.get_qform(), nifti.affine, atol=1e-3)
    for index in indices:
        voxel = np.linalg.solve(nifti.affine, [*place(index, 3, 9) * [-1, -1, 1], 1])
        np.testing.assert_allclose(voxel[:3], [3, 9, round(voxel[2])], atol=1e-3)
        assert_close(data[:, :, round(voxel[2]), index // 4], images(scan)[index])


def test_nifti_claims_no_orientation_for_an_uneven_stack(tmp_path, scan):
    nifti = nibabel.load(exported("nifti", tmp_path, scan, [0, 2, 3]))
    assert nifti.header["sform_code"] == nifti.header["qform_code"] == 0
    assert nifti.header.get_zooms() == (2, 3, 5)
    assert_close(nifti.get_fdata().transpose(2, 0, 1), images(scan)[[0, 2, 3]])


def test_dicom_keeps_the_units_and_the_places(tmp_path, scan):
    folder = exported("dicom", tmp_path, scan, [1, 2, 7])
    files = [pydicom.dcmread(path) for path in sorted(folder.iterdir())]
    assert len({file.SeriesInstanceUID for file in files}) == 1
    assert len({file.SOPInstanceUID for file in files}) == 3
    for index, file in zip([1, 2, 7], files, strict=True):
        slope = file.RealWorldValueMappingSequence[0].RealWorldValueSlope
        assert_close(file.pixel_array * slope, images(scan)[index], 1e-4)
        across, down = np.array(file.ImageOrientationPatient, float).reshape(2, 3)
        step = 3 * float(file.PixelSpacing[0]) * down + 9 * float(file.PixelSpacing[1]) * across
        assert_close(np.array(file.ImagePositionPatient, float) + step, place(index, 3, 9))


@needs("dcm2pnm")
def test_dcmtk_opens_the_dicom(tmp_path, scan):
    from PIL import Image

    path = exported("dicom", tmp_path, scan, [3]) / "0003.dcm"
    assert "MRImageStorage" in call("dcmdump", "+E", path)
    call("dcm2pnm", "+Wi", 1, path, tmp_path / "shown.pgm")
    with Image.open(tmp_path / "shown.pgm") as shown:
        assert np.corrcoef(np.ravel(shown), images(scan)[3].ravel())[0, 1] > 0.999


@needs("bart")
def test_bart_opens_the_cfl(tmp_path, scan):
    path = exported("cfl", tmp_path, scan, [0, 1, 2])
    call("bart", "slice", 13, 2, path.with_suffix(""), tmp_path / "third")
    assert_close(read_cfl(tmp_path / "third").squeeze(), images(scan)[2])


def test_no_export_names_the_patient_or_leaves_a_partial_file(tmp_path, scan):
    phased = images(scan)[:2] * np.exp(1j)
    *_, last = export(FORMATS, tmp_path, scan, [0, 1], abs(phased), phased)
    assert_close(np.load(last), phased)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == 6
    for path in files:
        content = path.read_bytes()
        assert PATIENT.encode() not in (
            gzip.decompress(content) if path.suffix == ".gz" else content
        )


def test_a_scan_without_a_header_or_a_signal(tmp_path):
    scan = from_array(volume(3), config())
    nifti, dicom = export(["nifti", "dicom"], tmp_path, scan, [0, 2], np.zeros((2, 32, 24)))
    assert nibabel.load(nifti).header["sform_code"] == 0
    file = pydicom.dcmread(dicom / "0002.dcm")
    assert "orientation unknown" in file.SeriesDescription
    assert not file.pixel_array.any()


def test_formats_are_checked():
    assert check_formats("nifti") == ["nifti"]
    with pytest.raises(ConfigError, match="export=nii is not one of nifti"):
        check_formats(["nii"])
    with pytest.raises(ConfigError, match="PNG"):
        check_formats(["dicom"], "denoise")
