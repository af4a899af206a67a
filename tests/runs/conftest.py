from types import SimpleNamespace

import pytest
from run_support import UserCode, write_scan

from dipexp import run
from dipexp.runs import figure
from dipexp.sweep import worker


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def drawn(capsys, monkeypatch):
    """The command, with a sweep's fits in this process too. Returns its status and output."""
    monkeypatch.setattr(worker, "call", lambda share, function, *arguments: function(*arguments))

    def call(*arguments, main=run.main):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as ending:
            status = ending.code
        out, err = capsys.readouterr()
        errors = [line for line in err.splitlines() if line.startswith("error: ")]
        return SimpleNamespace(status=status, out=out, err=err, errors=errors)

    return call


@pytest.fixture
def command(drawn, monkeypatch):
    """The same without each slice's figure, which takes longer than a toy fit."""
    monkeypatch.setattr(figure, "draw", lambda *arguments: None)
    return drawn


@pytest.fixture
def user(tmp_path, monkeypatch):
    code = UserCode(tmp_path / "mine")
    monkeypatch.syspath_prepend(code.folder)
    return code


@pytest.fixture
def scan(tmp_path):
    """The override for a scan of three slices."""
    write_scan(tmp_path / "scan.npy", slices=3)
    return "data.path=scan.npy"
