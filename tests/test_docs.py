"""The commands and the code that the docs show run, at toy size."""

import re
import shlex
import sys
from importlib import import_module
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image

from dipexp.config.folders import CONF
from dipexp.data.simulate import simulate

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN = ["extending", "training", "reconstructing", "pictures", "auto", "README"]
TOY = ["steps=2", "device=cpu", "wandb.mode=disabled", "data.size=[40,36]", "data.coils=3"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def workplace(tmp_path, monkeypatch):
    """A folder with the files that the docs name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    Path("scans").mkdir()
    for seed, name in enumerate(["scan.h5", "scans/a.h5", "scans/b.h5"]):
        with h5py.File(name, "w") as file:
            file["kspace"] = simulate(size=(40, 36), coils=3, seed=seed)[None]
    np.save("scan.npy", simulate(size=(40, 36), coils=3) * (np.arange(36) % 3 != 1))
    noise = np.random.default_rng(0).integers(0, 256, (30, 28, 3), np.uint8)
    Image.fromarray(noise).save("photo.png")
    Image.fromarray(255 * (noise[..., 0] > 50).astype(np.uint8)).save("mask.png")


@pytest.mark.parametrize("page", [p for p in PAGES if p.stem in RUN], ids=lambda p: p.stem)
def test_the_commands_run(page, workplace):
    files = re.findall(r"^`(\S+)`[^`]*?:\n\n```\w+\n(.*?)```", page.read_text(), re.S | re.M)
    for name, text in files:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    lines = "".join(blocks(page, "bash")).replace("\\\n", "").splitlines()
    commands = [shlex.split(line, comments=True) for line in lines]
    ours = [c for c in commands if c and re.match(r"dipexp |python -m dipexp\.", " ".join(c))]
    assert ours
    for command in ours:
        module, *words = ["dipexp.cli", *command[1:]] if command[0] == "dipexp" else command[2:]
        small = [] if "--dry-run" in words else TOY
        if page.stem == "training":
            small = [*small, "mask.center_lines=7"]
        if "sweep=auto" in words:
            continue  # tests/runs runs every sweep file
        assert not import_module(module).main([*words, *small]), command


def test_the_python_example_runs(workplace, monkeypatch):
    import dipexp

    real = dipexp.reconstruct
    monkeypatch.setattr(dipexp, "reconstruct", lambda *a, **k: real(*a, "steps=2", **k))
    (example,) = blocks(ROOT / "docs" / "reconstructing.md", "python")
    names = {}
    exec(example, names)
    assert names["result"].image.shape == names["paper"].image.shape == (40, 36)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_names_every_option():
    text = (ROOT / "docs" / "options.md").read_text()
    for path in CONF.glob("*/*.yaml"):
        if path.parent.name != "data":
            (row,) = re.findall(rf"^\| `{path.parent.name}=`.*", text, re.M)
            assert f"`{path.stem}`" in row
