import io
import itertools
import pickle
import re
import struct
from unittest.mock import Mock

import h5py
import numpy as np
import pytest
import scipy.io
from scan_files import (
    REAL_FILES,
    assert_close,
    config,
    cropped,
    images,
    read,
    real_files,
    rss,
    save,
    to_image,
    to_kspace,
    volume,
    write_cfl,
    write_mat73,
)
from scipy.io import savemat
from scipy.sparse import eye_array

from dipexp.data import from_array
from dipexp.errors import ConfigError, DataError

KSPACE = volume(1, 4, (37, 30))[0]


def opened(array, **data):
    return from_array(array, config(**data))


def pairs(array, axis):
    return np.stack([array.real, array.imag], axis)


@pytest.mark.parametrize(
    "layout",
    [
        lambda k: k[None],
        lambda k: k.transpose(1, 2, 0),
        lambda k: k.transpose(1, 0, 2),
        lambda k: k.transpose(1, 2, 0)[None],
        lambda k: k.transpose(1, 2, 0)[:, :, None],
        lambda k: k.transpose(1, 2, 0)[..., None],
        lambda k: pairs(k, 0),
        lambda k: pairs(k, 1),
        lambda k: pairs(k.transpose(1, 2, 0), -1),
        lambda k: to_image(k),
        lambda k: to_image(k).transpose(1, 2, 0),
    ],
)
def test_a_plain_layout_needs_no_override(layout):
    (item,) = opened(layout(KSPACE))
    assert_close(item.kspace, KSPACE)


def test_single_coil_layouts():
    kspace = volume(5, 1)
    assert_close(images(opened(kspace)), rss(kspace))
    assert_close(images(opened(np.moveaxis(kspace, 1, -1))), rss(kspace))
    assert_close(images(opened(kspace[0, 0])), rss(kspace[:1]))


@pytest.mark.parametrize(("coils", "size"), [(32, (24, 24)), (8, (16, 12)), (15, (64, 36))])
def test_many_coils_of_a_small_matrix_follow_the_plain_layout(coils, size):
    kspace = volume(2, coils, size)
    assert_close(images(opened(kspace)), rss(kspace))
    assert_close(images(opened(kspace[0])), rss(kspace[:1]))


def test_any_order_of_axes_can_be_named():
    kspace, names = volume(2, 3, (13, 10)), np.array(["slice", "coil", "row", "column", "complex"])
    for order in itertools.permutations(range(5)):
        scan = opened(pairs(kspace, -1).transpose(order), axes=names[list(order)].tolist())
        np.testing.assert_array_equal(scan[1].kspace, kspace[1])


def test_the_phase_encode_axis_becomes_the_columns():
    scan = opened(KSPACE, axes="coil,phase,readout")
    np.testing.assert_array_equal(scan[0].kspace, KSPACE.mT)
    assert "readout along its rows" in scan.notes[-1]


def test_an_ambiguous_shape_names_overrides_that_work():
    kspace = volume(3, 4)
    with pytest.raises(DataError, match="several ways") as caught:
        opened(array := kspace.transpose(2, 3, 0, 1))
    first = re.findall(r"data\.axes=(\S+)", str(caught.value))[0]
    assert_close(images(opened(array, axes=first)), rss(kspace))


def test_the_reading_is_printed_as_overrides():
    (note,) = opened(to_image(KSPACE).transpose(1, 2, 0)).notes
    assert "coil images: data.domain=image data.axes=[row,column,coil]" in note


@pytest.mark.parametrize("size", [(32, 24), (37, 31)])
@pytest.mark.parametrize(
    ("domain", "uncentre"),
    [
        ("corner", lambda k: np.fft.ifftshift(k, (1, 2))),
        ("fft", lambda k: np.fft.fft2(to_image(k), norm="ortho")),
        ("fftshift", lambda k: np.fft.fftshift(np.fft.fft2(to_image(k), norm="ortho"), (1, 2))),
    ],
)
def test_uncentred_kspace_stops_and_names_the_override(size, domain, uncentre):
    kspace = volume(1, 4, size)[0]
    with pytest.raises(DataError, match=f"(corner|edges).*data.domain={domain} "):
        opened(uncentre(kspace))
    assert_close(opened(uncentre(kspace), domain=domain)[0].kspace, kspace)


def test_an_image_shifted_along_one_axis_stops_but_one_that_wraps_does_not():
    with pytest.raises(DataError, match="across the edges"):
        opened(KSPACE * (-1) ** np.arange(30))
    wrapped = volume(1, 4, (64, 96))[0][..., ::2]
    np.testing.assert_array_equal(opened(wrapped)[0].kspace, wrapped)


@pytest.mark.parametrize("size", [(48, 40), (47, 41)])
@pytest.mark.parametrize("every", [1, 3])
def test_a_shifted_image_stops_even_if_the_object_fills_the_field_of_view(size, every):
    coils = cropped(to_image(volume(1, 4, (96, 96))[0]), size)
    columns = np.arange(size[1])
    kept = (columns % every == 0) | (abs(columns - size[1] // 2) < 4)
    with pytest.raises(DataError, match=r"data\.domain=fftshift "):
        opened(np.fft.fftshift(np.fft.fft2(coils), (1, 2)) * kept)
    assert_close(opened(to_kspace(coils) * kept)[0].kspace, to_kspace(coils) * kept)


def test_a_shifted_image_stops_if_the_object_leaves_only_a_few_lines_empty():
    coils = np.pad(np.ones((1, 124, 32), complex), [(0, 0), (2, 2), (0, 0)])
    with pytest.raises(DataError, match=r"data\.domain=fftshift "):
        opened(np.fft.fftshift(np.fft.fft2(coils), (1, 2)))


@real_files
def test_a_real_head_that_wraps_around_stops_when_it_is_shifted():
    coils = to_image(read(REAL_FILES / "brain_alias_8ch.mat")[0].kspace)
    with pytest.raises(DataError, match=r"data\.domain=fftshift "):
        opened(np.fft.fftshift(np.fft.fft2(coils), (1, 2)))


def test_a_speck_at_the_middle_does_not_hide_a_peak_in_the_corner():
    padded = np.fft.ifftshift(np.pad(KSPACE, [(0, 0), (0, 0), (8, 8)]), (1, 2)) + 1e-9
    padded[:, 18, 23] = 1e-7
    with pytest.raises(DataError, match="corner"):
        opened(padded)


def test_kspace_centred_along_one_axis_stops():
    with pytest.raises(DataError, match="one axis only"):
        opened(np.fft.ifftshift(KSPACE, 2))


def test_radial_spokes_stop():
    spokes = np.repeat(volume(1, 4, (128, 128))[0][:, :, 64:65], 40, 2)
    with pytest.raises(DataError, match="radial"):
        opened(spokes)


@pytest.mark.parametrize("seed", range(12))
def test_kspace_and_images_are_never_mistaken_for_each_other(seed):
    rng = np.random.default_rng(seed)
    size, coils = rng.integers(24, 130, 2).tolist(), int(rng.integers(1, 9))
    kspace = volume(1, coils, size, noise=rng.choice([0, 0.01, 0.05]))[0]
    mask = rng.random(size if seed % 2 else size[1]) < 0.3
    mask[..., size[1] // 2 - 1 : size[1] // 2 + 2] = True
    assert_close(opened(to_image(kspace))[0].kspace, kspace)
    for junk in (0, 1e9, 1e9 * rng.random(kspace.shape), 1e9 * rng.normal(size=kspace.shape)):
        array = np.where(mask, kspace, junk).astype(np.complex64)
        if seed % 2 == 0 or np.ndim(junk) == 0:
            np.testing.assert_array_equal(opened(array)[0].kspace, array)


def test_a_point_and_plain_noise_are_taken_for_kspace():
    point = np.zeros((1, 25, 21))
    point[0, 12, 10] = 1
    assert_close(images(opened(to_kspace(point + 0j))), point)
    noise = np.random.default_rng(0).normal(size=(3, 24, 20, 2))
    assert_close(opened(noise)[0].kspace, noise[..., 0] + 1j * noise[..., 1])
    uniform = np.random.default_rng(0).random((3, 24, 20, 2)).view(complex)[..., 0]
    assert_close(opened(uniform)[0].kspace, uniform)


def test_images_of_plain_phantoms_are_not_taken_for_kspace():
    radius = np.hypot(*np.ogrid[-24:24, -24:24])
    disc = (radius < 22) + 0j
    assert_close(images(opened(disc))[0], disc.real)
    with pytest.raises(DataError, match="coil images or k-space"):
        opened(np.exp(-(radius**2) / 50) + 0j)


def test_a_matrix_with_few_columns_is_not_radial():
    kspace = to_kspace(np.pad(np.ones((1, 51, 3), complex), [(0, 0), (8, 9), (3, 2)]))
    assert_close(opened(kspace)[0].kspace, kspace)


def test_real_numbers():
    assert_close(images(opened(rss(KSPACE)))[0], rss(KSPACE))
    with pytest.raises(DataError, match="real numbers"):
        opened(abs(KSPACE))


@pytest.mark.parametrize("domain", ["kspace", "image"])
def test_a_3d_array_is_cut_along_its_readout(domain):
    coils = to_image(volume(6, 2, (9, 12))).transpose(1, 2, 3, 0)
    array = to_kspace(coils, (1, 2, 3)) if domain == "kspace" else coils
    scan = opened(array, axes="coil,readout,phase,partition", domain=domain)
    assert_close(images(scan), np.linalg.norm(coils, axis=0))


def test_bart_files_whose_third_axis_is_not_partitions(tmp_path):
    kspace, path = volume(6, 4), tmp_path / "a.cfl"
    write_cfl(path, kspace.transpose(2, 3, 0, 1))
    with pytest.raises(DataError, match=r"data.axes=\[row,column,slice,coil\] if they are slices"):
        read(path)
    assert_close(images(read(write_cfl(path, kspace[:3].transpose(2, 3, 0, 1)))), rss(kspace[:3]))
    assert_close(images(read(write_cfl(path, kspace))), rss(kspace))


def test_the_callers_array_is_left_alone():
    array = KSPACE.copy()
    opened(array)[0].kspace[:] = 0
    np.testing.assert_array_equal(array, KSPACE)


@pytest.mark.parametrize("write", [lambda p, **a: savemat(p, a), write_mat73])
def test_two_candidates_need_a_key(tmp_path, write):
    write(path := tmp_path / "two.mat", first=KSPACE, second=2 * KSPACE)
    with pytest.raises(DataError, match=r"'first'.*'second'.*data.key=first"):
        read(path)
    assert_close(read(path, key="second")[0].kspace, 2 * KSPACE)
    with pytest.raises(DataError, match=r"data.key=third is not among.*'first'"):
        read(path, key="third")


def test_the_only_complex_array_is_the_scan(tmp_path):
    np.savez(tmp_path / "a.npz", raw=KSPACE, picture=rss(KSPACE), about=np.array({}, object))
    assert_close(read(tmp_path / "a.npz")[0].kspace, KSPACE)
    savemat(tmp_path / "b.mat", {"maps": 2 * KSPACE, "DATA": KSPACE})
    assert_close(read(tmp_path / "b.mat")[0].kspace, KSPACE)
    savemat(tmp_path / "c.mat", {"scan": {"maps": 2 * KSPACE, "raw": KSPACE}})
    assert_close(read(tmp_path / "c.mat")[0].kspace, KSPACE)


def test_a_matlab_workspace_with_a_string_and_a_sparse_matrix(tmp_path):
    def element(kind, data):
        return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)

    savemat(path := tmp_path / "a.mat", {"raw": KSPACE, "kept": eye_array(9, dtype=bool)})
    savemat(handle := io.BytesIO(), {"x": np.uint32([[0xDD000000, 2, 1, 1, 1, 1]]).T})
    opaque = element(6, struct.pack("<II", 17, 0))  # MATLAB's class for objects has no dimensions.
    names = b"".join(element(1, name) for name in (b"label", b"MCOS", b"string"))
    path.write_bytes(path.read_bytes() + element(14, opaque + names + handle.getvalue()[128:]))
    np.testing.assert_array_equal(read(path)[0].kspace, KSPACE)


@pytest.mark.parametrize(
    ("suffix", "write", "loader"),
    [
        (".mat", lambda path, k: savemat(path, {"k": k}), (scipy.io, "loadmat")),
        (".npz", np.savez_compressed, (np, "load")),
    ],
)
def test_a_scan_and_its_maps_are_not_loaded_anew_for_each_slice(
    tmp_path, monkeypatch, suffix, write, loader
):
    scan, maps = tmp_path / f"scan{suffix}", tmp_path / f"maps{suffix}"
    write(scan, volume(3))
    write(maps, volume(3))
    monkeypatch.setattr(*loader, load := Mock(wraps=getattr(*loader)))
    list(read(scan, maps=maps))
    assert load.call_count == 2


def test_nothing_is_unpickled(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(tmp_path / "a.npy", np.array([Touch()], object))
    np.savez(tmp_path / "b.npz", kspace=np.array([Touch()], object))
    (tmp_path / "c.npy").write_bytes(pickle.dumps(Touch()))
    for name in ("a.npy", "b.npz", "c.npy"):
        with pytest.raises(DataError, match=name):
            read(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def test_a_header_that_claims_too_much(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        claim = {"descr": "<c8", "fortran_order": False, "shape": (10**6, 32, 512, 512)}
        np.lib.format.write_array_header_1_0(file, claim)
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file.create_dataset("kspace", (1000, 32, 512, 512), np.complex64, chunks=True)
    write_cfl(tmp_path / "c.cfl", KSPACE)
    (tmp_path / "c.hdr").write_text("# Dimensions\n99999 99999 1 8\n")
    for name in ("a.npy", "b.h5", "c.cfl"):
        with pytest.raises(DataError, match=r"claims.*more than it holds"):
            read(tmp_path / name)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ((2, 9000, 8), "limit of 4 to 8192"),
        ((600, 8, 8), "limit of 1 to 512"),
        ((200, 4096, 4096), "samples"),
        ((0, 8, 8), "empty"),
    ],
)
def test_limits(shape, cause):
    with pytest.raises(DataError, match=cause):
        opened(np.broadcast_to(np.complex64(1), shape), axes="coil,row,column")


def test_a_missing_half_of_a_bart_pair(tmp_path):
    write_cfl(tmp_path / "a.cfl", KSPACE).with_suffix(".hdr").unlink()
    write_cfl(tmp_path / "b.cfl", KSPACE).unlink()
    with pytest.raises(DataError, match=r"a\.hdr, is missing"):
        read(tmp_path / "a.cfl")
    with pytest.raises(DataError, match=r"b\.cfl, is missing"):
        read(tmp_path / "b.hdr")


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 8, 8), complex), "only zeros"),
        (KSPACE.astype(complex) * 1e60, "infinite in float32"),
        (np.ones(9, complex), "no rows and columns"),
        (np.array([["a", "b"]]), "not numbers"),
        (np.ones((2, 3, 4, 8, 8), complex), "data.axes="),
    ],
)
def test_arrays_that_are_no_scan(tmp_path, array, cause):
    with pytest.raises(DataError, match=cause):
        read(save(tmp_path / "a.npy", array))


@pytest.mark.parametrize(
    "option",
    [
        {"axes": "coil,row"},
        {"axes": "row,row,column"},
        {"axes": "coils,height,width"},
        {"domain": "fourier"},
        {"compress": 0},
        {"compress": 2.5},
        {"size": [8]},
        {"size": "big"},
        {"prewhiten": "no"},
    ],
)
def test_a_mistyped_option_is_named(option):
    with pytest.raises(ConfigError, match=f"data.{next(iter(option))}="):
        opened(KSPACE, **option)
