import json
import re
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from run_support import QUICK, result, write_scan

from dipexp.dashboard import workspace
from dipexp.runs.tracking import COLUMNS

BLOCK, HEADER = 32768, struct.Struct("<IHB")


def read_back(file):
    """An offline run: protocol buffers in LevelDB's log format, after 7 bytes of its own."""
    from wandb.proto.wandb_internal_pb2 import Record

    content, at, parts, records = file.read_bytes(), 7, b"", []
    while at + HEADER.size <= len(content):
        if BLOCK - at % BLOCK < HEADER.size:
            at += BLOCK - at % BLOCK
            continue
        _, size, kind = HEADER.unpack_from(content, at)
        parts += content[at + HEADER.size : at + HEADER.size + size]
        at += HEADER.size + size
        if kind in {1, 4}:  # a whole record, or the last part of one
            records.append(Record.FromString(parts))
            parts = b""

    def values(items):
        return {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}

    run = next(record.run for record in records if record.HasField("run"))
    history = [values(record.history.item) for record in records if record.HasField("history")]
    summary = values(item for record in records for item in record.summary.update)
    return run, values(run.config.update), history, summary


def metrics_of(panel):
    fields = ("x", "y", "metrics", "media_keys", "columns")
    for value in (getattr(panel, field, None) for field in fields):
        for item in value if isinstance(value, list) else [value] if value else []:
            yield getattr(item, "metric", item)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:wandb_workspaces")
def test_each_cell_is_one_private_run_that_has_every_metric_of_the_dashboard(command):
    write_scan(Path("Doe_Jane/MRN123456.npy"), slices=2)
    arguments = ("-m", "data.path=Doe_Jane", "reg=none,[tv,l2]", *QUICK[:-1], "out=Doe_Jane_out")
    for _ in range(2):
        assert command(*arguments, "slices_per_job=1").errors == []
    files = sorted(Path("Doe_Jane_out").glob("*/wandb/offline-run-*/*.wandb"))
    (first, *_), (run, config, history, summary) = map(read_back, files)
    assert run.run_group == first.run_group != ""
    assert [config[column] for column in COLUMNS] == [2, 4, "full", 3, "nearest", "mae", "tv+l2"]
    scores = [entry["psnr"] for entry in result("Doe_Jane_out/reg=tv+l2")["slices"]]
    assert summary["psnr"] == pytest.approx(sum(scores) / 2)
    assert [row["slices/psnr"] for row in history if "slice" in row] == scores
    assert [row["curves/psnr"] for row in history if "step" in row][-1] == pytest.approx(
        sum(scores) / 2
    )

    view = workspace("someone", "dipexp")
    view._to_model()
    logged = {key for row in history for key in row} | summary.keys()
    for panel in (panel for section in view.sections for panel in section.panels):
        metrics = list(metrics_of(panel))
        assert metrics
        for metric in metrics:
            known = config if type(metric).__name__ == "Config" else logged
            assert getattr(metric, "name", metric) in known

    uploaded = [files[1], *(path for path in files[1].parent.glob("files/**/*") if path.is_file())]
    assert sum(path.suffix == ".png" for path in uploaded) == 8
    for path in uploaded:
        for private in ("Doe_Jane", "MRN123456", str(Path.cwd()), sys.executable):
            assert private.encode() not in path.read_bytes() + path.name.encode()
    assert run.host != socket.gethostname()


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_mirroring_a_run_opens_no_network_socket(command, scan, monkeypatch):
    arguments = (scan, "recipe=zero_filled", "out=out")
    command(*arguments, "wandb.mode=disabled")
    assert not Path("out/wandb").exists()
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.delenv("WANDB_ERROR_REPORTING", raising=False)
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmmsg", "-o", "calls"]
    if subprocess.run([*strace, "true"], capture_output=True).returncode:
        pytest.skip("strace is not allowed here")
    command_line = [sys.executable, "-m", "dipexp.run", *arguments, "accept_code_change=true"]
    subprocess.run([*strace, *command_line], check=True, capture_output=True)
    assert len(list(Path("out/wandb").glob("offline-run-*"))) == 1
    assert set(re.findall(r"sa_family=(\w+)", Path("calls").read_text())) == {"AF_UNIX"}


def test_results_outlive_a_failure_of_wandb_and_are_mirrored_next_time(command, scan, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("dipexp.runs.tracking._run", lambda *arguments: 1 / 0)
        done = command(scan, "recipe=zero_filled", "out=out")
    assert "wandb failed" in done.errors[0]
    assert len(result("out")["slices"]) == 3
    command(scan, "recipe=zero_filled", "out=out")
    assert len(list(Path("out/wandb").glob("offline-run-*"))) == 1
