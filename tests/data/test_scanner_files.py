"""ISMRMRD and twix, as scanners write them."""

import h5py
import numpy as np
import pytest
from scan_files import (
    REAL_FILES,
    assert_close,
    call,
    cropped,
    header,
    images,
    lines,
    needs,
    oversampled,
    read,
    real_files,
    rss,
    to_image,
    to_kspace,
    volume,
    write_ismrmrd,
    write_twix,
)

from dipexp.errors import DataError

KSPACE = volume(1, 4, (32, 24))[0]
WIDE = oversampled(KSPACE)
XML = header((32, 24))
COLUMNS = np.arange(24)
MULTIBAND = (
    "<parallelImaging><multiband><multiband_factor>2</multiband_factor></multiband>"
    "</parallelImaging>"
)


@pytest.fixture
def mrd(tmp_path):
    def write(readouts, xml=XML, **options):
        (tmp_path / "scan.h5").unlink(missing_ok=True)
        return read(write_ismrmrd(tmp_path / "scan.h5", readouts, xml), **options)

    return write


@pytest.fixture
def twix(tmp_path):
    def write(*measurements, size=(32, 24), **protocol):
        return read(write_twix(tmp_path / "scan.dat", *measurements, size=size, **protocol))

    return write


def hiss(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=(*shape, 2)).view(complex)[..., 0]


@needs("ismrmrd_generate_cartesian_shepp_logan")
@pytest.mark.parametrize("options", [[], ["-C"], ["-k"], ["-O", 1]])
def test_agrees_with_the_reference_reconstruction(tmp_path, options):
    path = tmp_path / "phantom.h5"
    call("ismrmrd_generate_cartesian_shepp_logan", "-m", 48, "-c", 4, "-o", path, *options)
    ours = images(read(path, prewhiten=False))
    call("ismrmrd_recon_cartesian_2d", path)
    with h5py.File(path) as file:
        theirs = file["dataset/cpp/data"][0, 0].mT
    assert_close(ours * theirs.max() / ours.max(), theirs)


@needs("ismrmrd_generate_cartesian_shepp_logan")
def test_the_generators_interleaved_repetitions(tmp_path):
    path = tmp_path / "phantom.h5"
    call("ismrmrd_generate_cartesian_shepp_logan", "-m", 32, "-a", 2, "-w", 8, "-o", path)
    even, odd = read(path)
    assert even.acquired[0].sum() == odd.acquired[0].sum() == 20
    assert (even.acquired | odd.acquired).all()
    assert even.support.all()


def test_lines_in_any_order_among_readouts_that_are_not_of_the_image(mrd):
    junk = [
        {"data": hiss(4, 32), "line": 12, "flags": [flag]}
        for flag in ("NAVIGATION_DATA", "PHASECORR_DATA", "DUMMYSCAN_DATA", "RTFEEDBACK_DATA")
    ]
    readouts = np.random.default_rng(0).permutation(lines(KSPACE) + junk)
    np.testing.assert_array_equal(mrd(readouts)[0].kspace, KSPACE)


def test_an_off_centre_range_is_centred_and_its_margins_are_padding(mrd):
    (item,) = mrd(lines(KSPACE, range(3, 21), first=3), header((32, 24), limits=[(0, 17, 9)]))
    np.testing.assert_array_equal(item.kspace, KSPACE * ((COLUMNS >= 3) & (COLUMNS < 21)))
    assert item.fully_sampled


def test_partial_fourier_is_left_to_be_filled_in(mrd):
    (item,) = mrd(lines(KSPACE, range(6, 24), first=6), header((32, 24), limits=[(0, 17, 6)]))
    np.testing.assert_array_equal(item.kspace, KSPACE * (COLUMNS >= 6))
    assert item.support.all()
    assert (item.acquired == (COLUMNS >= 6)).all()


def test_an_asymmetric_echo_with_discarded_samples(mrd):
    padded = np.pad(WIDE[:, 16:], [(0, 0), (2, 3), (0, 0)], constant_values=99)
    readouts = lines(padded, center_sample=18, discard_pre=2, discard_post=3)
    (item,) = mrd(readouts, header((64, 24), (32, 24)))
    np.testing.assert_array_equal(item.kspace, WIDE * (np.arange(64) >= 16)[:, None])
    assert item.acquired[:, 0].sum() == 48
    assert item.crop == (32, 24)


def test_an_asymmetric_echo_whose_header_counts_only_the_samples_taken(mrd):
    xml = header((48, 24), (32, 24), fov=(128, 72, 5))
    (item,) = mrd(lines(WIDE[:, 16:], center_sample=16), xml)
    np.testing.assert_array_equal(item.kspace, WIDE * (np.arange(64) >= 16)[:, None])
    assert item.support.all()


def test_lines_of_zeros_were_not_acquired(mrd):
    kept = (COLUMNS % 3 == 0) | (abs(COLUMNS - 12) < 3)
    assert (mrd(lines(KSPACE * kept))[0].acquired == kept).all()
    slab = [readout for z in range(4) for readout in lines(KSPACE * kept, partition=z)]
    assert (kept == mrd(slab, header((32, 24, 4)))[16].acquired.T).all()


def test_a_coarser_phase_resolution_is_padded_to_the_headers_pixels(mrd):
    xml = header((32, 16), (32, 24), fov=(64, 48, 5), recon_fov=(64, 48, 5))
    scan = mrd(lines(KSPACE, range(4, 20), first=4), xml)
    np.testing.assert_array_equal(scan[0].kspace[..., 4:20], KSPACE[..., 4:20])
    assert scan[0].fully_sampled
    assert scan.geometry.pixel == (2, 2)


def test_a_header_that_asks_for_coarser_pixels_keeps_its_field_of_view(mrd):
    xml = header((64, 24), (16, 12), fov=(128, 48, 5), recon_fov=(64, 48, 5))
    scan = mrd(lines(WIDE), xml)
    assert_close(images(scan)[0], rss(KSPACE))
    assert scan.geometry.pixel == (2, 2)


def test_phase_oversampling_is_cropped_from_the_image(mrd, twix):
    expected = cropped(rss(KSPACE), (32, 16))[None]
    assert_close(images(mrd(lines(KSPACE), header((32, 24), (32, 16)))), expected)
    scan = twix(lines(WIDE, centre=12), size=(32, 16), sKSpace__dPhaseOversamplingForDialog=0.5)
    assert_close(images(scan), expected)
    assert scan.geometry.pixel == (2, 2)


def test_averages_are_averaged_and_other_counters_become_slices(mrd):
    readouts = [
        readout
        for average, sign in enumerate((1, -1))
        for index, (repetition, contrast, place) in enumerate(np.ndindex(2, 2, 2))
        for readout in lines(
            (1 + index) * KSPACE + sign,
            average=average,
            repetition=repetition,
            contrast=contrast,
            slice=place,
        )
    ]
    scan = mrd(readouts)
    assert_close(images(scan), np.arange(1, 9)[:, None, None] * rss(KSPACE), 1e-4)
    assert scan.geometry.places == 2


@pytest.mark.parametrize("averages", [1, 4])
def test_prewhitening_whitens_and_gives_the_noise_level(mrd, averages):
    mixture = 1e-6 * (np.eye(4) + 0.5 * hiss(4, 4, seed=9))

    def noise(seed, *shape):
        return np.tensordot(mixture, hiss(4, *shape, seed=seed), 1)

    scans = [{"data": noise(9, 4096) / 2, "flags": ["NOISE_MEASUREMENT"], "sample_time_us": 8}]
    for n in range(averages):
        scans += lines(noise(n, 128, 24), average=n, sample_time_us=2)
    xml = header((128, 24), (64, 24))
    (item,), (raw,) = mrd(scans, xml), mrd(scans, xml, prewhiten=False)
    covariance = np.cov(item.kspace.reshape(4, -1)) / (2 * item.noise_std**2)
    assert abs(covariance - np.eye(4)).max() < 0.1
    assert np.linalg.norm(item.kspace) == pytest.approx(np.linalg.norm(raw.kspace), rel=0.05)
    assert raw.noise_std is None


def test_a_dead_coil_or_a_silent_noise_scan_does_no_harm(mrd):
    alive = np.array([1, 1, 1, 0])[:, None]
    for noise in (hiss(4, 4096) * alive, np.zeros((4, 64))):
        scan = mrd(
            [{"data": noise, "flags": ["NOISE_MEASUREMENT"]}, *lines(KSPACE * alive[..., None])]
        )
        assert_close(images(scan)[0], rss(KSPACE[:3]), 0.05)


def test_embedded_calibration_lines_are_data(mrd, twix):
    every = [c for c in range(0, 24, 3) if c != 12]
    kept = (COLUMNS % 3 == 0) | (abs(COLUMNS - 12) < 3)
    for write, kspace, only, both in [
        (mrd, KSPACE, ["PARALLEL_CALIBRATION"], ["PARALLEL_CALIBRATION_AND_IMAGING"]),
        (twix, WIDE, ["PATREFSCAN"], ["PATREFSCAN", "PATREFANDIMASCAN"]),
    ]:
        (item,) = write(
            lines(kspace, every)
            + lines(kspace, [10, 11, 13, 14], flags=only)
            + lines(kspace, [12], flags=both)
        )
        assert_close(item.kspace, KSPACE * kept)
        assert item.calibration is None
        assert item.support.all()


@pytest.mark.parametrize("first", [0, 8])
def test_a_separate_calibration_scan_stays_out_of_the_image(mrd, twix, first):
    centre = range(8, 16)
    for scan in (
        mrd(
            lines(5 * KSPACE, centre, first, flags=["PARALLEL_CALIBRATION"])
            + lines(KSPACE, range(0, 24, 2))
            + lines(KSPACE, range(0, 24, 2), repetition=1)
        ),
        twix(
            lines(5 * WIDE, centre, first, flags=["PATREFSCAN"], centre=12 - first)
            + lines(WIDE, range(0, 24, 2))
        ),
    ):
        assert_close(scan[-1].kspace, KSPACE * (COLUMNS % 2 == 0))
        assert_close(scan[-1].calibration, 5 * KSPACE * np.isin(COLUMNS, centre))


def test_a_3d_scan_is_cut_along_its_readout(mrd, twix):
    coils = to_image(volume(8, 2, (10, 12)))
    kspace = oversampled(to_kspace(to_kspace(coils), (0,)))
    readouts = [r for z in range(8) for r in lines(kspace[z], partition=z)]
    expected = np.linalg.norm(coils, axis=1).transpose(1, 2, 0)
    assert_close(images(twix(readouts, size=(10, 12, 8))), expected)
    directions = {"read_dir": (0, 0, 1), "phase_dir": (1, 0, 0), "slice_dir": (0, 1, 0)}
    scan = mrd([r | directions for r in readouts], xml := header((20, 12, 8), (10, 12, 8)))
    assert_close(images(scan), expected)
    assert scan.geometry.pixel == (3, 5)
    assert scan.geometry.centres[:, 2].tolist() == list(range(-10, 10, 2))
    item = mrd([r for r in readouts if (r["line"] + r["partition"]) % 2 == 0], xml)[4]
    assert (item.acquired == (np.add.outer(range(12), range(8)) % 2 == 0)).all()


def test_reversed_echoes_are_turned_and_epi_is_refused(mrd):
    backwards = lines(KSPACE[:, ::-1], flags=["REVERSE"])
    scan = mrd(lines(KSPACE) + [readout | {"contrast": 1} for readout in backwards])
    np.testing.assert_array_equal(scan[1].kspace, KSPACE)
    with pytest.raises(DataError, match="EPI"):
        mrd(lines(KSPACE)[::2] + backwards[1::2])


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (header((32, 24), trajectory="radial"), "radial"),
        (header((32, 24), trajectory="epi"), "EPI"),
        (header((32, 24), extra=MULTIBAND), "several slices at once"),
        (header((60000, 24)), "limit"),
        (header((4096, 4096)), "far more than it holds"),
        ("<ismrmrdHeader>", "damaged"),
    ],
)
def test_headers_that_are_refused(mrd, xml, cause):
    with pytest.raises(DataError, match=cause):
        mrd(lines(KSPACE), xml)


def test_scans_that_are_refused(mrd, twix):
    with pytest.raises(DataError, match="no imaging data"):
        mrd(lines(KSPACE, flags=["NOISE_MEASUREMENT"]))
    with pytest.raises(DataError, match="radial"):
        twix(lines(WIDE), sKSpace__ucTrajectory="0x2")
    with pytest.raises(DataError, match="one line counter"):
        twix([readout | {"line": 0} for readout in lines(WIDE)])
    with pytest.raises(DataError, match="several slices at once"):
        twix(lines(WIDE), sSliceAcceleration__lMultiBandFactor=2)


def test_a_centre_that_is_unstated_or_impossible_is_the_middle_line(mrd, twix):
    assert_close(twix(lines(WIDE, centre=0))[0].kspace, KSPACE)
    for centre in (0, 11):
        assert_close(
            mrd(lines(KSPACE), header((32, 24), limits=[(0, 23, centre)]))[0].kspace, KSPACE
        )


def test_two_scans_in_one_file_need_a_key(tmp_path):
    for factor, group in enumerate(("a", "b"), 1):
        path = write_ismrmrd(tmp_path / "two.h5", lines(factor * KSPACE), XML, group)
    with pytest.raises(DataError, match=r"data\.key=a"):
        read(path)
    for key in ("b", "/b"):
        np.testing.assert_array_equal(read(path, key=key)[0].kspace, 2 * KSPACE)


def test_twix_lines_at_a_lower_gain_are_corrected(twix):
    factors, flags = np.array([8 + 1j, -7.5, 2j, 3 - 4j]), ["RAWDATACORRECTION"]
    listed = " ".join(f'{{ {{ "H" }} {{ 1.1 }} {{ {f.real} }} {{ {f.imag} }} }}' for f in factors)
    readouts = lines(WIDE, [*range(10), *range(14, 24)])
    readouts += lines(WIDE / factors[:, None, None], range(10, 14), flags=flags)
    scan = twix(readouts, tComment=f'<ParamArray."CoilSelects"> {{ {listed} }}')
    assert_close(scan[0].kspace, KSPACE)
    with pytest.raises(DataError, match="correction factors"):
        twix(readouts)
    assert_close(twix(lines(WIDE, flags=flags))[0].kspace, KSPACE)


@real_files
def test_the_correction_factors_of_a_real_protocol():
    import twixtools

    from dipexp.data.formats.twix import _correction_factors

    (raw,) = twixtools.read_twix(str(REAL_FILES / "gre.dat"), verbose=False)
    expected = np.array([[2.010299 - 0.193098j], [2.003815 + 0.141164j]])
    assert_close(_correction_factors(raw["hdr"], 2), expected)


def test_twix_takes_its_noise_from_an_earlier_measurement(twix):
    gains = np.array([1, 1, 2, 2])[:, None]
    adjustment = [{"data": hiss(4, 8192) * gains, "flags": ["NOISEADJSCAN"]}, *lines(0 * WIDE)]
    (item,) = twix(adjustment, lines(WIDE * gains[..., None]))
    assert_close(item.kspace, KSPACE * np.sqrt(2.5), 0.03)
