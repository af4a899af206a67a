import h5py
import numpy as np
import pytest
from PIL import Image
from scan_files import assert_close, config, read, rss, save, to_image, to_kspace, volume, write_cfl

from dipexp.data import from_array, scan
from dipexp.data.sampling import calibration_size
from dipexp.data.simulate import simulate
from dipexp.errors import DataError

KSPACE = volume(1, 4, (48, 64))[0]
COLUMNS = np.arange(64)
LINES = (COLUMNS % 4 == 2) | (abs(COLUMNS - 32) < 4)


def only(kspace, **options):
    (item,) = from_array(kspace, config(**options))
    return item


@pytest.mark.parametrize(("first", "stop"), [(8, 56), (9, 56), (8, 54), (1, 64)])
def test_equal_bands_are_padding(first, stop):
    kept = (first <= COLUMNS) & (stop > COLUMNS)
    item = only(KSPACE * kept)
    assert item.fully_sampled
    assert (item.support == kept).all()
    assert (kept == only((KSPACE * kept).mT).support.T).all()


@pytest.mark.parametrize(("first", "stop", "support"), [(16, 64, 64), (0, 56, 64), (20, 58, 52)])
def test_a_band_on_one_side_is_partial_fourier(first, stop, support):
    item = only(KSPACE * ((first <= COLUMNS) & (stop > COLUMNS)))
    assert not item.fully_sampled
    assert item.support[0].sum() == support


@pytest.mark.parametrize("seed", range(20))
def test_the_edges_that_a_mask_skips_are_not_padding(seed):
    rng = np.random.default_rng(seed)
    stride = rng.integers(2, 9)
    radius = np.hypot(*np.ix_(np.linspace(-1, 1, 48), np.linspace(-1, 1, 64)))
    for mask in (
        (COLUMNS % stride == rng.integers(stride)) | (abs(COLUMNS - 32) < 3),
        (rng.random(64) < 0.25) | (abs(COLUMNS - 32) < 3),
        (rng.random((48, 64)) < 1 / (1 + 9 * radius**2)) & (radius < 1),
    ):
        item = only(KSPACE * mask)
        assert item.support.all()
        assert (item.acquired == mask).all()


def test_padding_about_an_undersampled_scan():
    item = only(np.pad(KSPACE * LINES, [(0, 0), (0, 0), (16, 16)]))
    assert 60 <= item.support[0].sum() <= 64
    assert not item.fully_sampled


@pytest.mark.parametrize("coils", [1, 4])
@pytest.mark.parametrize("scale", [1, 1e-12])
def test_whole_numbers_that_are_zero_were_still_acquired(coils, scale):
    rounded = np.round(KSPACE[:coils] * 300)
    assert (rounded[0] == 0).sum() > 20
    assert only(rounded * scale).fully_sampled
    assert (only(rounded * scale * LINES).acquired == LINES).all()
    points = np.random.default_rng(0).random((48, 64)) < 0.5
    assert not only(rounded * scale * points).acquired[~points].any()


def test_a_few_zeros_in_a_single_coil_are_no_mask():
    rounded = np.round(KSPACE[:1] * 1e5)
    rounded[0, [3, 9, 20], [5, 9, 7]] = 0
    assert only(rounded).fully_sampled


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_zeros_that_went_through_a_transform_are_still_not_samples(scale):
    points = np.random.default_rng(0).random((48, 64)) < 0.2
    points[19:29, 27:37] = True
    for mask in (LINES, points):
        zero_filled = to_image(KSPACE * mask * np.float32(scale))
        for array in (zero_filled, to_kspace(zero_filled)):
            item = only(array)
            assert (item.acquired == mask).all()
            assert not (item.kspace * ~mask).any()


def test_smooth_and_square_phantoms_without_noise_are_fully_sampled():
    y, x = np.ogrid[-32:32, -32:32]
    assert only(np.exp(-(x**2 + y**2) / 50), domain="image").fully_sampled
    for half in (4, 8, 16):
        assert only(np.pad(np.ones((2 * half,) * 2), 32 - half), domain="image").fully_sampled


@pytest.mark.parametrize("junk", [1, 1e6])
def test_what_a_users_mask_leaves_out_does_not_decide_the_domain(tmp_path, junk):
    mask = np.random.default_rng(0).random((48, 64)) < 0.1
    mask[22:26, 30:34] = True
    path = save(tmp_path / "m.npy", mask)
    item = only(np.where(mask, KSPACE, junk * abs(KSPACE).max()), mask=path)
    np.testing.assert_array_equal(item.kspace * item.mask, KSPACE * mask)
    assert_close(only(to_image(KSPACE), mask=path).kspace, KSPACE)


def test_empty_slices_share_the_volumes_pattern_and_range():
    kspace = volume(4, 4, (48, 64))
    kspace[[0, 2]] = 0
    for item in from_array(kspace, config()):
        assert item.fully_sampled
        assert item.data_range == pytest.approx(rss(kspace).max())
    for item in from_array(kspace * LINES, config()):
        assert (item.acquired == LINES).all()
        assert item.data_range is None


def test_the_range_of_a_huge_volume_comes_from_some_slices_and_covers_each(monkeypatch):
    monkeypatch.setattr(scan, "PEAK_SAMPLES", 1)
    kspace = volume(5)
    kspace[1] *= 10
    peaks = rss(kspace).max((1, 2))
    ranges = [item.data_range for item in from_array(kspace, config())]
    assert ranges == pytest.approx(np.maximum(peaks, peaks[4]))


def test_calibration_size():
    assert calibration_size(np.broadcast_to(LINES, (48, 64))) == (48, 7)
    assert calibration_size(np.pad(np.ones((10, 12), bool), 9)) == (10, 12)
    assert calibration_size(np.zeros((8, 8), bool)) == (0, 0)


@pytest.mark.parametrize("shape", [(64,), (1, 64), (48, 64), (1, 48, 64, 1)])
@pytest.mark.parametrize("suffix", [".npy", ".cfl", ".png"])
def test_a_users_mask(tmp_path, shape, suffix):
    mask = np.broadcast_to(LINES, (48, 64) if 48 in shape else (1, 64))
    if suffix == ".png":
        Image.fromarray(np.broadcast_to(mask, (48, 64))).save(tmp_path / "m.png")
    else:
        {".npy": save, ".cfl": write_cfl}[suffix](tmp_path / f"m{suffix}", mask.reshape(shape))
    item = only(KSPACE, mask=tmp_path / f"m{suffix}")
    assert item.fully_sampled
    assert item.mask.shape == (48, 64)
    assert (item.mask == LINES).all()


@pytest.mark.parametrize("junk", [np.nan, np.inf, 1e300])
def test_a_users_mask_hides_what_is_not_a_number(tmp_path, junk):
    mask = save(tmp_path / "m.npy", LINES)
    item = only(np.where(LINES, KSPACE.astype(complex), junk), mask=mask)
    np.testing.assert_array_equal(item.kspace, KSPACE * LINES)
    assert (item.acquired == LINES).all()
    assert item.mask is None


@pytest.mark.parametrize("shape", [(48, 1), (1, 48), (48,)])
def test_a_mask_of_lines_broadcasts_over_a_square_scan(tmp_path, shape):
    mask = LINES[8:56].reshape(shape)
    assert (only(KSPACE[..., 8:56], mask=save(tmp_path / "m.npy", mask)).mask == mask).all()


@pytest.mark.parametrize("shape", [(48, 1), (1, 48)])
@pytest.mark.parametrize("unused", range(3))
def test_so_does_one_in_any_two_of_barts_three_spatial_axes(tmp_path, shape, unused):
    mask, scan = LINES[8:56].reshape(shape), np.moveaxis(KSPACE[..., 8:56], 0, -1)
    scan_path, mask_path = (
        write_cfl(tmp_path / f"{name}.cfl", np.expand_dims(array, unused))
        for name, array in {"scan": scan, "mask": mask[..., None]}.items()
    )
    assert (read(scan_path, mask=mask_path)[0].mask == mask).all()


def test_a_users_mask_narrows_an_undersampled_scan(tmp_path):
    item = only(KSPACE * (COLUMNS % 2 == 0), mask=save(tmp_path / "m.npy", LINES))
    np.testing.assert_array_equal(item.kspace, KSPACE * (LINES & (COLUMNS % 2 == 0)))


def test_masks_and_maps_lie_as_their_scans_array_does(tmp_path):
    mask, maps = np.random.default_rng(0).random((48, 48)) < 0.5, KSPACE[..., 8:56]
    files = {"mask": save(tmp_path / "m.npy", mask), "maps": save(tmp_path / "s.npy", maps)}
    item = only(maps, axes="coil,column,row", **files)
    np.testing.assert_array_equal(item.mask, mask.T)
    np.testing.assert_array_equal(item.maps[0], item.kspace)


@pytest.mark.parametrize(
    ("mask", "cause"),
    [
        (np.ones(63), r"\(63,\) does not fit.*\(48, 64\)"),
        (np.ones((64, 48)), "does not fit"),
        (np.zeros(64), "not all 0"),
        (COLUMNS, "must be 1"),
    ],
)
def test_a_mask_that_does_not_fit(tmp_path, mask, cause):
    with pytest.raises(DataError, match=rf"m\.npy.*{cause}"):
        only(KSPACE, mask=save(tmp_path / "m.npy", mask))


def test_a_users_maps(tmp_path):
    kspace = volume(3, 4)
    path, sets = save(tmp_path / "scan.npy", kspace), kspace[:2]
    for maps, expected in [
        (save(tmp_path / "one.npy", sets[0]), sets[:1]),
        (save(tmp_path / "last.npy", sets[0].transpose(1, 2, 0)), sets[:1]),
        (save(tmp_path / "each.npy", kspace), kspace[2:]),
        (save(tmp_path / "both.npy", np.stack([kspace, -kspace], 1)), [kspace[2], -kspace[2]]),
        (write_cfl(tmp_path / "ecalib.cfl", sets.transpose(2, 3, 1, 0)[:, :, None]), sets),
    ]:
        np.testing.assert_array_equal(read(path, maps=maps)[2].maps, expected)
    np.testing.assert_array_equal(only(sets[0], maps=save(tmp_path / "two.npy", sets)).maps, sets)
    for wrong, cause in [
        (sets[0, :3], "do not fit"),
        (sets, "do not fit"),
        (kspace * np.nan, "NaN"),
    ]:
        with pytest.raises(DataError, match=rf"wrong\.npy.*{cause}"):
            read(path, maps=save(tmp_path / "wrong.npy", wrong))


@pytest.mark.parametrize("target", ["a/{}", "a/{}_2"])
@pytest.mark.parametrize("link", [lambda node: h5py.SoftLink(node.name), lambda node: node])
def test_a_scan_its_mask_and_its_maps_may_be_links(tmp_path, link, target):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        for name, array in {"ksp": KSPACE, "mask": LINES, "csm": 2 * KSPACE}.items():
            file[name] = link(file.create_dataset(target.format(name), data=array))
        file[b"gr\xfc\xdf/note"] = 1
    (item,) = read(path, mask=path, maps=path)
    assert (item.mask == LINES).all()
    np.testing.assert_array_equal(item.maps, [2 * KSPACE])


def test_a_name_need_not_be_utf_8(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file[b"gr\xfc\xdf"] = KSPACE
    np.testing.assert_array_equal(read(path)[0].kspace, KSPACE)


@pytest.mark.parametrize("link", [h5py.SoftLink, lambda name: h5py.ExternalLink("gone.h5", name)])
def test_a_further_link_of_a_usual_name_changes_nothing(tmp_path, link):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["kdata"], file["smaps"] = KSPACE, 2 * KSPACE
        file["ksp"], file["csm"] = link("/kdata"), link("/smaps")
    np.testing.assert_array_equal(read(path, maps=path)[0].maps, [2 * KSPACE])


@pytest.mark.parametrize(("name", "there"), [("maps", "maps"), ("a/Sens", "maps"), ("maps", "/")])
@pytest.mark.parametrize(("target", "cause"), [("b.h5", "other files"), ("gone.h5", "missing")])
def test_no_array_stands_in_for_maps_that_link_elsewhere(tmp_path, name, there, target, cause):
    with h5py.File(tmp_path / "a.h5", "w") as file, h5py.File(tmp_path / "b.h5", "w") as other:
        file["kspace"] = other["maps"] = KSPACE
        file[name] = h5py.ExternalLink(tmp_path / target, there)
    with pytest.raises(DataError, match=f"'{name}' is .*{cause}"):
        read(tmp_path / "a.h5", maps=tmp_path / "a.h5")


@pytest.mark.parametrize("count", [2, 3])
def test_barts_sets_of_maps_are_told_from_its_slices(tmp_path, count):
    maps = volume(2 * count, 4).reshape(count, 2, 4, 32, 24)
    joined = np.expand_dims(maps.transpose(3, 4, 2, 1, 0), (2, *range(5, 13)))
    path = save(tmp_path / "scan.npy", maps[:, 0])
    scan = read(path, maps=write_cfl(tmp_path / "maps.cfl", joined))
    np.testing.assert_array_equal([item.maps for item in scan], maps)


def test_barts_two_sets_of_maps_of_a_3d_scan(tmp_path):
    maps = volume(12, 3, (10, 8)).reshape(6, 2, 3, 10, 8)
    scan = read(
        write_cfl(tmp_path / "scan.cfl", maps[:, 0].transpose(0, 2, 3, 1)),
        maps=write_cfl(tmp_path / "maps.cfl", maps.transpose(0, 3, 4, 2, 1)),
        axes="readout,phase,partition,coil",
        domain="kspace",
    )
    np.testing.assert_array_equal([item.maps for item in scan], maps)


def test_compression_keeps_the_image_and_mixes_the_maps_alike(tmp_path):
    mixture = np.random.default_rng(0).normal(size=(9, 4, 2)).view(complex)[..., 0]
    kspace = np.tensordot(mixture, KSPACE, 1)
    item = only(kspace, compress=4, maps=save(tmp_path / "s.npy", kspace))
    assert len(item.kspace) == 4
    assert_close(rss(item.kspace), rss(kspace), 1e-4)
    assert_close(item.maps[0], item.kspace)


@pytest.mark.parametrize("name", ["equispaced", "random", "variable_density_2d"])
@pytest.mark.parametrize("acceleration", [2, 4, 8])
@pytest.mark.parametrize("size", [(48, 64), (40, 900)])
def test_compression_never_sees_what_a_mask_leaves_out(name, acceleration, size):
    import torch

    from dipexp import masks

    support, generator = torch.ones(size, dtype=torch.bool), torch.Generator().manual_seed(0)
    mask = getattr(masks, name)(support, generator, acceleration, None).numpy()
    cfg = config(compress=2, domain="kspace")
    cfg["mask"] = {"name": name, "acceleration": acceleration, "center_lines": None}
    kspace = simulate(size=size, coils=4)
    clean, spoilt = (from_array(k, cfg)[0].kspace for k in (kspace, np.where(mask, kspace, 1e6)))
    np.testing.assert_array_equal(clean[:, mask], spoilt[:, mask])
