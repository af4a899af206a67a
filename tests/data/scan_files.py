"""Writers of test files in each real format, and references that share no code with the readers."""

import shutil
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from dipexp.data import find_scans, open_scan
from dipexp.data.formats.mrd import ismrmrd  # the library, imported without its warnings
from dipexp.data.simulate import simulate

REAL_FILES = Path(__file__).parents[2].parent / "shared" / "data" / "files"
real_files = pytest.mark.skipif(not REAL_FILES.is_dir(), reason="needs the real files")
PATIENT = "Doe^Jane"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, check=True, capture_output=True)
    return done.stdout.decode()


def config(mask=None, maps=None, task="mri", **data):
    return {
        "data": data,
        "task": {"name": task},
        "mask": {"name": "file", "path": mask} if mask else {"name": "equispaced"},
        "coils": {"name": "file", "path": maps} if maps else {"name": "auto"},
    }


def read(path, **options):
    """Open and check a file, as a run does before it fits anything."""
    cfg = config(**options)
    (source,) = find_scans(path, cfg["task"]["name"])
    scan = open_scan(source, cfg)
    scan.check()
    return scan


def volume(slices=2, coils=3, size=(32, 24), noise=0.004):
    """(slice, coil, row, column), each slice brighter than the last."""
    return np.stack([(1 + n) * simulate(None, size, coils, noise, n) for n in range(slices)])


def to_image(kspace, axes=(-2, -1)):
    shifted = np.fft.ifftshift(kspace, axes)
    return np.fft.fftshift(np.fft.ifftn(shifted, axes=axes, norm="ortho"), axes)


def to_kspace(image, axes=(-2, -1)):
    return to_image(image.conj(), axes).conj()


def rss(kspace):
    return np.linalg.norm(to_image(kspace.astype(complex)), axis=-3)


def cropped(image, size):
    top, left = (full // 2 - kept // 2 for full, kept in zip(image.shape[-2:], size, strict=True))
    return image[..., top : top + size[0], left : left + size[1]]


def images(scan):
    return np.stack([cropped(rss(item.kspace), item.crop) for item in scan])


def assert_close(actual, expected, tolerance=1e-5):
    assert actual.shape == expected.shape
    assert abs(actual - expected).max() <= tolerance * abs(expected).max()


def oversampled(kspace):
    """Twice the field of view along the rows."""
    rows = kspace.shape[-2]
    pad = [(0, 0)] * (kspace.ndim - 2) + [(rows - rows // 2, rows // 2), (0, 0)]
    return to_kspace(np.pad(to_image(kspace), pad)).astype(np.complex64)


def save(path, array):
    with path.open("wb") as file:
        np.save(file, array)
    return path


def write_cfl(path, array):
    array.astype("<c8").ravel(order="F").tofile(path)
    path.with_suffix(".hdr").write_text(f"# Dimensions\n{' '.join(map(str, array.shape))}\n")
    return path


def read_cfl(stem):
    shape = [int(n) for n in Path(f"{stem}.hdr").read_text().splitlines()[1].split()]
    return np.fromfile(f"{stem}.cfl", "<c8").reshape(shape, order="F")


def write_mat73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            pairs = np.empty(array.T.shape, [("real", "f8"), ("imag", "f8")])
            pairs["real"], pairs["imag"] = array.T.real, array.T.imag
            file.create_dataset(name, data=pairs).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


def header(matrix, recon=None, limits=None, fov=None, recon_fov=None, extra="", **options):
    """ISMRMRD's XML. By default pixels are 2 mm by 3 mm, and slices 5 mm thick."""

    def space(name, size, field):
        size = (*size, 1)[:3]
        field = field or [n * mm for n, mm in zip(size, (2, 3, 5), strict=True)]
        triples = [
            f"<{tag}><x>{x}</x><y>{y}</y><z>{z}</z></{tag}>"
            for tag, (x, y, z) in (("matrixSize", size), ("fieldOfView_mm", field))
        ]
        return f"<{name}>{''.join(triples)}</{name}>"

    limits = limits or [(0, size - 1, size // 2) for size in matrix[1:]]
    steps = "".join(
        f"<kspace_encoding_step_{n}><minimum>{first}</minimum><maximum>{last}</maximum>"
        f"<center>{centre}</center></kspace_encoding_step_{n}>"
        for n, (first, last, centre) in enumerate(limits, 1)
    )
    return (
        '<?xml version="1.0"?><ismrmrdHeader xmlns="http://www.ismrm.org/ISMRMRD">'
        f"<subjectInformation><patientName>{PATIENT}</patientName></subjectInformation>"
        f"<acquisitionSystemInformation><systemVendor>{options.get('vendor', '')}</systemVendor>"
        "</acquisitionSystemInformation>"
        f"<encoding>{space('encodedSpace', matrix, fov)}"
        f"{space('reconSpace', recon or matrix, recon_fov)}<encodingLimits>{steps}</encodingLimits>"
        f"<trajectory>{options.get('trajectory', 'cartesian')}</trajectory>{extra}</encoding>"
        "</ismrmrdHeader>"
    )


def write_fastmri(path, kspace, xml=None, acquisition="AXT2", **datasets):
    with h5py.File(path, "w") as file:
        file["kspace"] = kspace
        file["ismrmrd_header"] = xml or header(kspace.shape[-2:])
        file.update(datasets)
        file.attrs.update(acquisition=acquisition, patient_id=PATIENT)
    return path


def lines(kspace, columns=None, first=0, **fields):
    """Readouts of (coil, row, column) k-space, numbered from `first` less than their column."""
    columns = range(kspace.shape[-1]) if columns is None else columns
    return [{"data": kspace[:, :, c], "line": c - first, **fields} for c in columns]


def write_ismrmrd(path, readouts, xml, group="dataset"):
    """Through the format's own library."""
    acquisitions = []
    for readout in readouts:
        fields = dict(readout)
        data = np.ascontiguousarray(fields.pop("data"), np.complex64)
        acquisition = ismrmrd.Acquisition.from_array(data, center_sample=data.shape[1] // 2)
        acquisition.idx.kspace_encode_step_1 = fields.pop("line", 0)
        acquisition.idx.kspace_encode_step_2 = fields.pop("partition", 0)
        for flag in fields.pop("flags", ()):
            acquisition.set_flag(getattr(ismrmrd, f"ACQ_IS_{flag}"))
        for name, value in fields.items():
            setattr(acquisition.idx if hasattr(acquisition.idx, name) else acquisition, name, value)
        acquisitions.append(acquisition)
    with ismrmrd.Dataset(str(path), group) as dataset:
        dataset.write_xml_header(xml.encode())
    with ismrmrd.File(str(path)) as file:
        file[group].acquisitions = acquisitions
    return path


def write_twix(path, *measurements, size, modern=True, **protocol):
    """Each measurement is a list of readouts, oversampled twice, of an image of `size`."""
    from twixtools import mdh_def

    settings = {
        "sKSpace.lBaseResolution": size[0],
        "sKSpace.lImagesPerSlab": (*size, 1)[2],
        "sSliceArray.asSlice[0].dReadoutFOV": 2 * size[0],
        "sSliceArray.asSlice[0].dPhaseFOV": 2 * size[1],
        "sSliceArray.asSlice[0].dThickness": 5 * (*size, 1)[2],
        "tPatientName": f'"{PATIENT}"',
    } | {key.replace("__", "."): value for key, value in protocol.items()}
    text = "".join(f"{key}\t = \t{value}\n" for key, value in settings.items())
    text = f"### ASCCONV BEGIN ###\n{text}### ASCCONV END ###\n".encode()
    buffers = (b"MeasYaps\0" + struct.pack("<I", len(text)) + text).ljust(10232, b"\0")

    def record(data, line=0, partition=0, flags=(), quaternion=(1, 0, 0, 0), **counters):
        head = mdh_def.Scan_header() if modern else mdh_def.VB17_header()
        head.UsedChannels, head.SamplesInScan = data.shape
        head.CenterCol, head.CenterLin = data.shape[1] // 2, counters.pop("centre", size[1] // 2)
        head.CenterPar, head.SliceData.Quaternion = (*size, 1)[2] // 2, quaternion
        for name, value in {"Lin": line, "Par": partition, **counters}.items():
            setattr(head.Counter, name, value)
        for flag in flags:
            mdh_def.add_flag(head, flag)
        each = bytes(mdh_def.Channel_header() if modern else head)
        return bytes(head) * modern + b"".join(each + c.astype("<c8").tobytes() for c in data)

    end = record(np.zeros((1, 16)), flags=["ACQEND"])
    parts = [
        struct.pack("<II", 10240, 1) + buffers + b"".join(record(**r) for r in readouts) + end
        for readouts in measurements
    ]
    index, offset = struct.pack("<II", 0, len(parts)), 10240
    for part in parts:
        index += struct.pack("<IIQQ64s64s", 1, 1, offset, len(part), PATIENT.encode(), b"gre")
        offset += len(part)
    path.write_bytes(index.ljust(10240, b"\0") * modern + b"".join(parts))
    return path


def _stream(kspace, counter):
    return [r for n, k in enumerate(oversampled(kspace)) for r in lines(k, **{counter: n})]


def _hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def _mat5(path, **arrays):
    from scipy.io import savemat

    savemat(path, arrays)


WRITERS = {
    "plain.npy": lambda path, k: save(path, k),
    "fortran.npy": lambda path, k: save(path, np.asfortranarray(k)),
    "big_endian.npy": lambda path, k: save(path, k.astype(">c16")),
    "pairs.npy": lambda path, k: save(path, np.stack([k.real, k.imag], -1)),
    "coils_last.npy": lambda path, k: save(path, np.moveaxis(k, 1, -1)),
    "stored.npz": lambda path, k: np.savez(path, te=3.0, raw=k),
    "deflated.npz": lambda path, k: np.savez_compressed(path, kspace=k, sens=k),
    "v5.mat": lambda path, k: _mat5(path, raw=k, label="T1", te=3.0),
    "struct.mat": lambda path, k: _mat5(path, scan={"te": 3.0, "raw": k}),
    "v73.mat": lambda path, k: write_mat73(path, raw=k),
    "plain.h5": lambda path, k: _hdf5(path, **{"group/raw": k}),
    "bart.cfl": lambda path, k: write_cfl(
        path, np.expand_dims(k.transpose(2, 3, 1, 0), (2, *range(4, 13)))
    ),
    "fastmri.h5": lambda path, k: write_fastmri(
        path, oversampled(k), header((2 * k.shape[2], k.shape[3]), k.shape[2:])
    ),
    "ismrmrd.mrd": lambda path, k: write_ismrmrd(
        path, _stream(k, "slice"), header((2 * k.shape[2], k.shape[3]), k.shape[2:])
    ),
    "ve.dat": lambda path, k: write_twix(path, _stream(k, "Sli"), size=k.shape[2:]),
    "vb.dat": lambda path, k: write_twix(path, _stream(k, "Sli"), size=k.shape[2:], modern=False),
}
"""Each writes (slice, coil, row, column) k-space."""
