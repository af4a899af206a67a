import numpy as np
import pytest
from PIL import Image
from scan_files import config, read, save

from dipexp.data import from_array
from dipexp.data.export import write_picture
from dipexp.errors import DataError

COLOUR = np.random.default_rng(0).integers(0, 256, (12, 10, 3), np.uint8)
GREY = COLOUR[..., 0]
PALETTE = Image.fromarray(COLOUR).quantize(16)


def pixels(path, **options):
    return read(path, task="denoise", **options)[0].pixels


@pytest.mark.parametrize("suffix", [".png", ".TIF"])
@pytest.mark.parametrize(
    ("picture", "expected"),
    [
        (Image.fromarray(COLOUR), COLOUR / 255),
        (Image.fromarray(COLOUR).convert("RGBA"), COLOUR / 255),
        (Image.fromarray(GREY), GREY / 255),
        (Image.fromarray(GREY).convert("LA"), GREY / 255),
        (Image.fromarray(GREY).convert("RGB"), GREY / 255),
        (Image.fromarray(GREY.astype(np.uint16) * 200), GREY * 200.0 / 65535),
        (Image.fromarray(GREY > 99), GREY > 99),
        (PALETTE, np.asarray(PALETTE.convert("RGB")) / 255),
        (Image.new("RGBA", (10, 12), (9, 99, 9, 0)), np.ones((12, 10))),
    ],
)
def test_every_mode(tmp_path, suffix, picture, expected):
    picture.save(tmp_path / f"a{suffix}")
    actual = pixels(tmp_path / f"a{suffix}")
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, np.atleast_3d(expected).transpose(2, 0, 1), atol=1e-6)


def test_a_jpeg_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(GREY).save(tmp_path / "a.jpg", exif=exif, quality=100)
    np.testing.assert_allclose(pixels(tmp_path / "a.jpg")[0], np.rot90(GREY, -1) / 255, atol=0.02)


@pytest.mark.parametrize("values", [COLOUR, GREY])
def test_written_pictures_and_arrays_read_back(tmp_path, values):
    (picture,) = from_array(values, config(task="deblur"))
    write_picture(tmp_path / "a.png", picture.pixels)
    with Image.open(tmp_path / "a.png") as written:
        np.testing.assert_array_equal(written, values)


def test_an_inpainting_mask(tmp_path):
    known = GREY > 99
    Image.fromarray(COLOUR).save(tmp_path / "a.png")
    Image.fromarray(known).convert("RGB").save(tmp_path / "m.jpg", quality=95)
    for mask in (tmp_path / "m.jpg", save(tmp_path / "m.npy", known)):
        (picture,) = read(tmp_path / "a.png", task="inpaint", mask=mask)
        np.testing.assert_array_equal(picture.mask, known)


def test_the_built_in_picture():
    assert pixels(None).shape == (3, 300, 256)
    assert pixels(None, size=[20, 17]).shape == (3, 20, 17)


def test_pictures_that_are_refused(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "cut.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "cut.png").read_bytes()[:200])
    Image.new("1", (9000, 8)).save(tmp_path / "wide.png")
    PALETTE.save(tmp_path / "stack.tif", save_all=True, append_images=[PALETTE])
    Image.fromarray(GREY.astype(np.float32)).save(tmp_path / "float.tif")
    save(tmp_path / "scan.npy", GREY)
    for name, cause in {
        "cut.png": "truncated",
        "wide.png": "limit",
        "stack.tif": "several pages",
        "float.tif": "0 for black to 1",
        "scan.npy": "takes a picture",
    }.items():
        with pytest.raises(DataError, match=f"{name}.*{cause}"):
            pixels(tmp_path / name)
