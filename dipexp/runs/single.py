"""One run, from its config to its closing summary."""

import sys

from omegaconf import DictConfig

from dipexp.runs.amounts import count
from dipexp.runs.console import FAILED, INTERRUPTED, complain, resume_hint
from dipexp.runs.folder import RunFolder, exclusive, output_path
from dipexp.runs.identity import identify
from dipexp.runs.progress import progress_bar
from dipexp.runs.reuse import Donors
from dipexp.runs.summary import grouped, summary
from dipexp.runs.tracking import Label
from dipexp.runs.work import Work


def run(cfg: DictConfig) -> int:
    """Carry out or resume the run, and return the exit status."""
    if cfg.out is not None:
        RunFolder(output_path(cfg.out)).recall_files()
    identity, donors = identify(cfg), Donors(cfg.reuse)
    folder = RunFolder(output_path(cfg.out))
    folder.check(identity, cfg.accept_code_change)
    work, total, status = Work(folder, cfg, identity), len(identity.slices), 0
    with exclusive(folder.state / "run.lock", folder.path):
        folder.check(identity, cfg.accept_code_change)  # another run may have ended just now
        folder.claim(identity, cfg)
        donors.give(folder, identity, cfg.accept_code_change)
        for reason in identity.unreadable.values():
            complain(reason)
        finished = folder.finished(identity)
        if finished:
            print(f"{len(finished)} of {count(total, 'slice')} already finished in {folder.path}.")
        try:
            if pending := [name for name in identity.slices if name not in finished]:
                with progress_bar(total, len(finished)) as report:
                    work.fit(pending, report)
        except KeyboardInterrupt:
            status = INTERRUPTED
        records = work.finish(Label())
    if records:
        print(*summary(records, total), f"Results are in {folder.path}", sep="\n")
    failures = folder.failures()
    if traces := [failure["traceback"] for failure in failures if failure["traceback"]]:
        print(traces[0], file=sys.stderr)
    for line in grouped((failure["name"], failure["reason"]) for failure in failures):
        complain(line)
    if identity.unreadable:
        complain(f"Left out, as unreadable: {', '.join(identity.unreadable)}.")
    if status == INTERRUPTED:
        print(resume_hint(folder.path, len(records), total), file=sys.stderr)
    return status or (FAILED if failures or identity.unreadable else 0)
