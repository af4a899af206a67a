"""The benchmark runs. What it measures is for people to read, not for a test."""

import pytest

from dipexp.benchmark.__main__ import main


def test_it_prints_a_row_for_each_case(capsys):
    cases = ["arch.width=4 reg=[bandlimit,tv]", "recipe=sure_dip arch.width=4 mask.center_lines=7"]
    main(
        [
            "steps",
            "parts",
            "readers",
            "pictures",
            "--quick",
            "--sizes",
            "2x40x96",
            "--cases",
            *cases,
        ]
    )
    printed = capsys.readouterr().out
    for row in [*cases, "ESPIRiT", "CG-SENSE", "fastmri.h5", "biharmonic"]:
        assert row in printed


def test_a_size_needs_its_three_numbers(capsys):
    with pytest.raises(SystemExit):
        main(["steps", "--sizes", "32x32"])
    assert "coils x rows x columns" in capsys.readouterr().err
