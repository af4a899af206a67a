import numpy as np
import pytest
from scan_files import assert_close, config, read, rss, save, volume, write_cfl, write_fastmri

from dipexp.data import find_scans, from_array, open_scan, select
from dipexp.data.options import Options
from dipexp.data.simulate import head, simulate
from dipexp.errors import ConfigError, DataError

KSPACE = volume(1)[0]


def test_every_file_of_a_folder_gets_its_own_name(tmp_path):
    names = ["a.npy", "a.mat", "A.NPY", "a_npy.npy", "b é,=[1].npy", "c.1.h5", "mask.npy"]
    for name in [*names, "notes.txt", "._a.npy", "picture.png"]:
        (tmp_path / name).touch()
    found = {s.path.name: s.name for s in find_scans(tmp_path, skip=[tmp_path / "mask.npy", None])}
    assert sorted(found) == sorted(names[:-1])
    assert len({name.casefold() for name in found.values()}) == 6
    assert [found[name] for name in ("a.mat", *names[4:6])] == ["a_mat", "b é,=[1]", "c.1"]
    assert [source.name for source in find_scans(tmp_path, "denoise")] == ["picture"]


def test_suffixes_in_capitals(tmp_path):
    write_cfl(tmp_path / "a.cfl", KSPACE.transpose(1, 2, 0)[:, :, None]).rename(tmp_path / "a.CFL")
    (tmp_path / "a.hdr").rename(tmp_path / "a.HDR")
    save(tmp_path / "b é, x=1.NPY", KSPACE)
    sources = find_scans(tmp_path)
    assert [file.name for file in sources[0].files] == ["a.CFL", "a.HDR"]
    for source in sources:
        assert_close(open_scan(source, config())[0].kspace, KSPACE)


def test_maps_named_as_bart_names_them_are_not_taken_for_a_scan(tmp_path):
    for name in ("scan.cfl", "maps.cfl"):
        write_cfl(tmp_path / name, KSPACE)
    assert [source.name for source in find_scans(tmp_path, skip=[tmp_path / "maps"])] == ["scan"]


def test_paths_that_hold_no_scan(tmp_path):
    with pytest.raises(DataError, match=r"no \.h5.*in this folder"):
        find_scans(tmp_path)
    with pytest.raises(DataError, match="absent: no such file"):
        find_scans(tmp_path / "absent")
    with pytest.raises(DataError, match=r"suffix is not one of \.h5"):
        read(save(tmp_path / "a.raw", KSPACE))
    with pytest.raises(DataError, match="task=denoise"):
        read(save(tmp_path / "a.png", KSPACE))


@pytest.mark.parametrize(
    ("slices", "expected"),
    [
        (None, [0, 1, 0, 1, 2, 3]),
        (3, [3]),
        (-1, [1, 3]),
        ([1, 0, 1], [0, 1, 0, 1]),
        ("1:3", [1, 1, 2]),
        ("::2", [0, 0, 2]),
        ([0, "2:99"], [0, 0, 2, 3]),
    ],
)
def test_slices(slices, expected):
    scans = [from_array(volume(count), config()) for count in (2, 4)]
    assert [index for _, index in select({"slices": slices}, scans)] == expected


@pytest.mark.parametrize("slices", [2, [0, 9], "5:9", [], -3, "a", 0.5, "::0", True])
def test_slices_that_do_not_exist(slices):
    with pytest.raises((DataError, ConfigError), match=r"data\.slices="):
        select({"slices": slices}, [from_array(volume(2), config())])


def test_the_papers_protocol(tmp_path):
    for kind in ("AXT1", "AXT2"):
        write_fastmri(tmp_path / f"{kind}.h5", volume(6), acquisition=kind)
    save(tmp_path / "plain.npy", volume(6))
    scans = [open_scan(source, config()) for source in find_scans(tmp_path)]

    def drawn(**data):
        return [
            (scan.name, index) for scan, index in select({"acquisition": ["AXT2"], **data}, scans)
        ]

    assert drawn(count=99) == [(name, n) for name in ("AXT2", "plain") for n in range(6)]
    assert len(set(drawn(count=5))) == 5
    assert drawn(count=5) == drawn(count=5, draw_seed=0) != drawn(count=5, draw_seed=1)
    assert set(drawn(count=3)) < set(drawn(count=5))
    with pytest.raises(DataError, match="found AXT1, AXT2"):
        select({"acquisition": "CORPD_FBK"}, scans[:2])


def test_the_built_in_scan():
    scan = read(None, size=[33, 20], coils=3)
    assert "simulated" in scan.name
    assert "simulated" in scan.notes[0]
    np.testing.assert_array_equal(scan[0].kspace, simulate(size=(33, 20), coils=3))
    assert scan[0].kspace.shape == (3, 33, 20)


@pytest.mark.parametrize("coils", [1, 4])
def test_simulation_keeps_the_image_and_adds_the_stated_noise(coils):
    clean = simulate(coils=coils, noise=0)
    assert_close(rss(clean), head())
    assert (simulate(coils=coils, noise=0.01) - clean).real.std() == pytest.approx(0.01, rel=0.02)


def test_null_is_no_answer_to_whether_to_prewhiten():
    with pytest.raises(ConfigError, match=r"data\.prewhiten"):
        Options.of({"data": {"prewhiten": None}})
