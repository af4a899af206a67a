import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scan_files import (
    PATIENT,
    REAL_FILES,
    WRITERS,
    assert_close,
    call,
    images,
    needs,
    read,
    read_cfl,
    real_files,
    rss,
    volume,
    write_cfl,
    write_fastmri,
)

from dipexp.errors import DataError

every_format = pytest.mark.parametrize("name", WRITERS)


@every_format
@pytest.mark.parametrize("seed", range(3))
def test_one_scan_gives_one_image_in_every_format(tmp_path, name, seed):
    rng = np.random.default_rng(seed)
    size = [(25, 21), (32, 20), rng.integers(20, 40, 2).tolist()][seed]
    kspace = volume(rng.integers(2, 4), rng.integers(3, 6), size)
    WRITERS[name](path := tmp_path / name, kspace)
    before = path.read_bytes()
    scan = read(path)
    assert_close(images(scan), rss(kspace))
    for index, item in enumerate(scan):
        assert item.name == f"{path.stem}/{index}"
        assert item.kspace.dtype == np.complex64
        assert item.fully_sampled
        assert item.data_range == pytest.approx(rss(kspace).max(), rel=1e-5)
    assert path.read_bytes() == before
    assert PATIENT not in str(scan.notes)


@every_format
@pytest.mark.parametrize("factor", [1e-12, 1e12, 1e-25, 1e25])
def test_scale_carries_through(tmp_path, name, factor):
    kspace = volume() * np.float32(factor)
    WRITERS[name](tmp_path / name, kspace)
    scan = read(tmp_path / name)
    assert_close(images(scan), rss(kspace))
    assert scan[0].data_range / factor == pytest.approx(rss(volume()).max(), rel=1e-5)


@every_format
def test_a_truncated_file_is_refused_in_one_line(tmp_path, name):
    WRITERS[name](path := tmp_path / name, volume())
    whole = path.read_bytes()
    shares = np.random.default_rng(0).uniform(0, 0.98, 8)
    for kept in (0, 1, 7, 130, *(int(share * len(whole)) for share in shares)):
        path.write_bytes(whole[:kept])
        with pytest.raises(DataError, match=name) as caught:
            read(path)
        assert "\n" not in str(caught.value)


@every_format
def test_noise_in_place_of_a_file_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(20_000))
    with pytest.raises(DataError, match=name):
        read(tmp_path / name)


@every_format
@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_nan_is_met_before_any_fit(tmp_path, name, fault):
    kspace = volume()
    kspace[0, 1, 5, 5] = fault
    with np.errstate(invalid="ignore"):
        WRITERS[name](tmp_path / name, kspace)
    with pytest.raises(DataError, match=f"{name}: slice 0 holds NaN"):
        read(tmp_path / name)


@pytest.mark.parametrize("name", ["plain.npy", "stored.npz", "v73.mat", "bart.cfl", "fastmri.h5"])
def test_only_a_slice_is_in_memory(tmp_path, name):
    kspace = np.tile(volume(1, 4, (48, 48)), (60, 1, 1, 1))
    WRITERS[name](tmp_path / name, kspace)
    read(tmp_path / name, domain="kspace")[0]
    tracemalloc.start()
    for _ in read(tmp_path / name):
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < kspace.nbytes / 3


def test_reading_imports_no_library_that_it_does_not_need():
    script = (
        "import sys, numpy, dipexp.data as d; d.from_array(numpy.ones((2, 8, 8), complex), {})[0];"
        "print(*{'torch', 'hydra', 'h5py', 'scipy', 'twixtools', 'matplotlib'} & set(sys.modules))"
    )
    assert not subprocess.check_output([sys.executable, "-c", script]).strip()


@needs("bart")
@pytest.mark.parametrize("size", [(32, 24), (25, 21)])
def test_agrees_with_bart(tmp_path, size):
    write_cfl(tmp_path / "k.cfl", volume(1, 4, size)[0].transpose(1, 2, 0)[:, :, None])
    call("bart", "fft", "-iu", 3, "k", "coils", cwd=tmp_path)
    call("bart", "rss", 8, "coils", "image", cwd=tmp_path)
    assert_close(images(read(tmp_path / "k"))[0], abs(read_cfl(tmp_path / "image")).squeeze())


@needs("bart")
def test_a_3d_phantom_of_barts_is_cut_along_its_readout(tmp_path):
    call("bart", "phantom", "-3", "-k", "-x", 12, "-s", 2, "k", cwd=tmp_path)
    call("bart", "fft", "-iu", 7, "k", "coils", cwd=tmp_path)
    call("bart", "rss", 8, "coils", "image", cwd=tmp_path)
    assert_close(images(read(tmp_path / "k.hdr")), abs(read_cfl(tmp_path / "image")).squeeze())


@real_files
@pytest.mark.parametrize(
    ("name", "shape", "columns", "full"),
    [
        ("brain_alias_8ch.mat", (8, 320, 256), 168, True),
        ("brain_slice.npz", (7, 256, 216), 216, True),
        ("cartesian_ksp.npy", (8, 230, 180), 180, False),
        ("full.cfl", (8, 230, 180), 180, True),
        ("gre.dat", (2, 160, 160), 160, True),
        ("img_brain_4ch.mat", (4, 256, 256), 256, True),
        ("meas_MID00349_FID09273_SNR_R3.h5", (14, 192, 144), 106, False),
        ("raw_data.mat", (16, 96, 96), 96, True),
    ],
)
def test_real_files(name, shape, columns, full):
    (item,) = read(REAL_FILES / name)
    assert (item.kspace.shape, item.fully_sampled) == (shape, full)
    assert item.support.sum() == shape[1] * columns
    peak = np.unravel_index(abs(item.kspace).sum(0).argmax(), shape[1:])
    assert abs(np.array(peak) - np.array(shape[1:]) // 2).max() <= 2


@real_files
def test_a_real_twix_file_agrees_with_twixtools():
    import twixtools

    (raw,) = twixtools.read_twix(str(REAL_FILES / "gre.dat"), verbose=False)
    kspace = np.stack([block.data for block in raw["mdb"]], -1)
    scan = read(REAL_FILES / "gre.dat")
    assert_close(images(scan)[0], rss(kspace)[80:240])
    phase, readout, _ = raw["geometry"][0].prs_to_pcs().T
    assert_close(scan.geometry.directions[0], np.array([readout, phase]))
    assert_close(scan.geometry.centres[0], np.array(raw["geometry"][0].offset))
    assert (*scan.geometry.pixel, scan.geometry.thickness) == (1.25, 1.25, 4)


@real_files
def test_a_real_siemens_scan_has_its_spine_coils_at_the_back():
    scan = read(REAL_FILES / "meas_MID00349_FID09273_SNR_R3.h5", prewhiten=False)
    posterior = scan.geometry.directions[0, 1, 1] * np.arange(144)
    body, spine = (rss(scan[0].kspace[coils]).sum(0) ** 2 for coils in ([0, 1, 6, 7], [2, 3, 4, 5]))
    assert np.average(posterior, weights=spine) > np.average(posterior, weights=body) + 10


@real_files
def test_a_real_header_with_a_prefix(tmp_path):
    xml = (REAL_FILES / "ismrmrd_header.xml").read_bytes()
    scan = read(write_fastmri(tmp_path / "m4.h5", volume(1, 2, (256, 256)), xml))
    assert scan[0].crop == (256, 256)
    assert (*scan.geometry.pixel, scan.geometry.step) == (240 / 256, 240 / 256, 6)
