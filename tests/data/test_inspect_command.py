import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scan_files import PATIENT, config, header, lines, save, volume, write_ismrmrd

from dipexp.data import from_array
from dipexp.data.overview import describe
from dipexp.inspect import main

KSPACE = volume(1, 4, (32, 48))[0]
COLUMNS = np.arange(48)


def test_inspect_says_what_a_file_holds_and_draws_it(tmp_path, capsys):
    kept = np.flatnonzero((COLUMNS % 3 == 0) | (abs(COLUMNS - 24) < 4)).tolist()
    path = write_ismrmrd(tmp_path / "a $x^$=1.h5", lines(KSPACE, kept), header((32, 48)))
    main([str(path), f"out={tmp_path}"])
    said = " ".join(capsys.readouterr().out.split())
    assert (
        "format ISMRMRD slices 1 coils 4 matrix 32x48 image 32x48 voxel 2 x 3 x 5 mm "
        "sampling undersampled, 20 of 48 columns, 1 in 3 outside the centre "
        "acceleration 2.40x calibration region 32x7"
    ) in said
    assert PATIENT not in said
    with Image.open(path.with_suffix(".png")) as picture:
        assert picture.width > 2 * picture.height


def test_a_bad_file_is_named_and_the_others_are_still_shown(tmp_path, capsys):
    (tmp_path / "a.npy").write_text("no array")
    save(tmp_path / "b.npy", KSPACE)
    with pytest.raises(SystemExit, match="1"):
        main([str(tmp_path), f"out={tmp_path}"])
    said = capsys.readouterr()
    assert "a.npy" in said.err
    assert "fully sampled" in said.out


@pytest.mark.parametrize(
    ("mask", "fact", "value"),
    [
        (COLUMNS >= 12, "sampling", "partial Fourier, 36 of 48 columns"),
        (abs(COLUMNS - 23.5) < 18, "padding", "zeros about the central 32x36"),
        (abs(COLUMNS - 23.5) < 18, "acceleration", "1.00x"),
        (np.add.outer(range(32), COLUMNS) % 2 == 0, "sampling", "undersampled in 2-D, 768 of 1536"),
    ],
)
def test_sampling_in_words(mask, fact, value):
    scan = from_array(KSPACE * mask, config())
    assert describe(scan, scan[0])[fact].startswith(value)


def test_no_reader_warns_on_import_or_turns_on_the_callers_warnings():
    code = (
        "import warnings, dipexp.data.formats.mrd, dipexp.data.formats.twix;"
        "warnings.warn('hidden by default', PendingDeprecationWarning)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""
