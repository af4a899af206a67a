import h5py
import numpy as np
import pytest
from scan_files import assert_close, cropped, header, images, read, rss, volume, write_fastmri

from dipexp.errors import DataError

KSPACE = volume(3, 4, (48, 40))
COLUMNS = np.arange(40)
INSIDE = (COLUMNS >= 3) & (COLUMNS < 37)
PADDED = header((48, 40), (24, 24), [(0, 33, 17)])


def test_a_validation_file(tmp_path):
    reference = cropped(rss(KSPACE * INSIDE), (24, 24))
    scan = read(
        write_fastmri(tmp_path / "a.h5", KSPACE * INSIDE, PADDED, reconstruction_rss=reference)
    )
    assert_close(images(scan), reference)
    assert scan.acquisition == "AXT2"
    assert scan[0].fully_sampled
    assert (scan[0].support == INSIDE).all()
    assert (*scan.geometry.pixel, scan.geometry.thickness) == (2, 3, 5)


@pytest.mark.parametrize(("factor", "reads"), [(1, 2), (100, 5)])
def test_the_stored_reference_finds_the_peak_if_it_is_in_the_same_units(tmp_path, factor, reads):
    path = write_fastmri(tmp_path / "a.h5", KSPACE, reconstruction_rss=factor * rss(KSPACE))
    scan, seen = read(path), []
    plain = scan.volume.read
    scan.volume.read = lambda index: seen.append(index) or plain(index)
    assert scan[0].data_range == pytest.approx(rss(KSPACE).max())
    assert len(seen) == reads


def test_a_single_coil_file_has_slices_on_its_first_axis(tmp_path):
    single = KSPACE[:, :1]
    references = {"reconstruction_esc": rss(single), "reconstruction_rss": rss(KSPACE)}
    scan = read(write_fastmri(tmp_path / "a.h5", single[:, 0], **references))
    assert_close(images(scan), rss(single))
    assert scan[0].data_range == pytest.approx(rss(single).max())


@pytest.mark.parametrize("junk", [0, 1e30, np.nan])
def test_a_test_file_is_taken_as_its_mask_says(tmp_path, junk):
    mask = (COLUMNS % 4 == 0) | (abs(COLUMNS - 20) < 3)
    kspace = np.where(mask, KSPACE * INSIDE, junk).astype(np.complex64)
    item = read(write_fastmri(tmp_path / "a.h5", kspace, PADDED, mask=mask.astype(np.float32)))[1]
    np.testing.assert_array_equal(item.kspace, KSPACE[1] * (mask & INSIDE))
    assert (item.acquired == mask & INSIDE).all()
    assert (item.support == INSIDE).all()
    assert item.data_range is None


def test_a_prefixed_header_whose_image_exceeds_the_matrix(tmp_path):
    xml = header((48, 40), (24, 64)).replace("</", "</ns0:").replace("xmlns", "xmlns:ns0")
    xml = xml.replace("<", "<ns0:").replace("<ns0:/", "</").replace("<ns0:?", "<?")
    scan = read(write_fastmri(tmp_path / "a.h5", KSPACE, np.bytes_(xml)))
    assert_close(images(scan), cropped(rss(KSPACE), (24, 40)))


@pytest.mark.parametrize("layout", [lambda k: k[0], lambda k: k[0].transpose(1, 2, 0), np.copy])
def test_a_mask_alone_does_not_impose_fastmris_axes(tmp_path, layout):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(kspace=layout(KSPACE), mask=INSIDE)
    np.testing.assert_array_equal(read(tmp_path / "a.h5")[0].kspace, KSPACE[0] * INSIDE)


def test_a_mask_of_the_shape_of_kspace_leaves_the_zeros_to_tell(tmp_path):
    mask = np.broadcast_to((COLUMNS % 4 == 0) | (abs(COLUMNS - 20) < 3), KSPACE.shape)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(kspace=KSPACE * mask, mask=mask)
    scan = read(tmp_path / "a.h5")
    np.testing.assert_array_equal(scan[1].acquired, mask[1, 0])
    assert "Left out its mask" in scan.notes[-1]


@pytest.mark.parametrize(
    "xml",
    [PADDED.replace("Doe", "Müller").encode("latin-1"), f"\r\n\t{PADDED}".encode()],
    ids=["latin-1", "indented"],
)
def test_a_header_that_is_not_strict_xml(tmp_path, xml):
    scan = read(write_fastmri(tmp_path / "a.h5", KSPACE, np.bytes_(xml)))
    assert_close(images(scan), cropped(rss(KSPACE), (24, 24)))


def test_a_key_as_hdf5_prints_it_keeps_the_header(tmp_path):
    scan = read(write_fastmri(tmp_path / "a.h5", KSPACE, PADDED), key="/kspace")
    assert_close(images(scan), cropped(rss(KSPACE), (24, 24)))


def test_a_radial_header_is_refused(tmp_path):
    with pytest.raises(DataError, match="radial"):
        read(write_fastmri(tmp_path / "a.h5", KSPACE, header((48, 40), trajectory="radial")))


@pytest.mark.parametrize("link", [lambda node: h5py.SoftLink(node.name), lambda node: node])
def test_kspace_and_its_mask_may_be_links(tmp_path, link):
    mask = COLUMNS % 3 != 0
    with h5py.File(path := write_fastmri(tmp_path / "a.h5", KSPACE, mask=mask), "a") as file:
        for name in ("kspace", "mask"):
            file.move(name, f"a/{name}")
            file[name] = link(file[f"a/{name}"])
    assert_close(images(read(path)), rss(KSPACE * mask))


@pytest.mark.parametrize("name", ["kspace", "mask"])
@pytest.mark.parametrize(("target", "cause"), [("b.h5", "other files"), ("gone.h5", "missing")])
def test_a_link_to_another_file_is_named(tmp_path, name, target, cause):
    arrays = {"kspace": KSPACE, "mask": COLUMNS % 3 != 0}
    write_fastmri(tmp_path / "b.h5", **arrays)
    arrays[name] = h5py.ExternalLink(tmp_path / target, name)
    with pytest.raises(DataError, match=f"'{name}' is .*{cause}"):
        read(write_fastmri(tmp_path / "a.h5", xml=header((48, 40)), **arrays))


def test_a_reference_in_another_file_is_not_needed(tmp_path):
    other = write_fastmri(tmp_path / "b.h5", KSPACE, reconstruction_rss=rss(KSPACE))
    link = h5py.ExternalLink(other, "reconstruction_rss")
    path = write_fastmri(tmp_path / "a.h5", KSPACE, reconstruction_rss=link)
    assert_close(images(read(path)), rss(KSPACE))
