"""Train a supervised U-Net or MoDL on a folder of fully sampled scans.

    python -m dipexp.train data.path=FOLDER arch=modl out=trained/modl

The same command with the same `out` resumes. Apply the result with
`python -m dipexp.run checkpoint=trained/modl/best.ckpt`.
"""

import argparse
import json
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from dipexp.config.compose import compose
from dipexp.config.plain import flatten, plain
from dipexp.errors import ConfigError, DataError
from dipexp.files import atomic
from dipexp.runs.console import one_line_errors
from dipexp.runs.digests import digest

MAY_CHANGE = ("steps", "out", "device", "data.path", "train.save_every")


def split(names: Sequence[str], share: float, seed: int) -> set[str]:
    """The scans to validate on. No scan is in both parts, since its slices resemble each other."""
    if len(names) < 2:
        raise DataError("Training needs a folder of at least two scans: type data.path=FOLDER.")
    count = min(max(1, round(share * len(names))), len(names) - 1)
    return set(random.Random(seed).sample(sorted(names), count))


@contextmanager
def claimed(out: Path, record: dict[str, object]) -> Iterator[None]:
    """Hold `out`, which must be new, or have checkpoints of this same training alone."""
    from dipexp.runs.folder import exclusive

    path, lock = out / "training.json", out / "training.lock"
    if not path.exists() and set(out.glob("*")) - {lock}:
        raise ConfigError(f"{out} holds other files: choose another out=.")
    with exclusive(lock, out):
        before = json.loads(path.read_text()) if any(out.glob("*.ckpt")) else {}
        for key in sorted(record.keys() & before.keys() - set(MAY_CHANGE)):
            if record[key] != before[key]:
                what = "other data" if key == "contents" else f"{key}={before[key]}"
                raise ConfigError(
                    f"{out} holds another training, with {what}: choose another out=."
                )
        with atomic(path) as scratch:
            scratch.write_text(json.dumps(record, indent=1))
        yield


def _teaches(scan: Any, index: int) -> bool:
    """Whether a slice holds any signal. One that lacks samples is refused before training."""
    item = scan[index]
    if item.kspace.any() and not item.fully_sampled:
        raise DataError(f"{item.name} is not fully sampled, so it cannot be trained on.")
    return bool(item.kspace.any())


def train(cfg: DictConfig) -> Path:
    """Train as `cfg` says, and return the folder of the checkpoints."""
    from tqdm import tqdm

    from dipexp.data import select
    from dipexp.runs.inputs import Inputs

    settings, inputs = plain(cfg), Inputs(cfg)
    unseen = split(list(inputs.sources), cfg.train.validation, cfg.data.draw_seed)
    places = select(settings["data"], [inputs.scan(name) for name in inputs.sources])
    places = [place for place in tqdm(places, "Checking", disable=None) if _teaches(*place)]
    training = [place for place in places if place[0].name not in unseen]
    validation = [place for place in places if place[0].name in unseen]
    if not training or not validation:
        raise DataError("The chosen slices leave none to train or to validate on: choose more.")
    out = Path(cfg.out or time.strftime("outputs/train-%Y-%m-%d_%H-%M-%S")).expanduser()
    names = {"training": training, "validation": validation}
    record = {k: sorted({s.name for s, _ in v}) for k, v in names.items()}
    contents = digest([inputs.content(name) for part in record.values() for name in part])
    with claimed(out, flatten(settings) | record | {"contents": contents}):
        _fit(cfg, training, validation, out)
    return out


def _fit(cfg: DictConfig, training: Sequence[Any], validation: Sequence[Any], out: Path) -> None:
    from tqdm import tqdm

    from dipexp.recon.supervised import Supervised

    def report(step: int, metrics: dict[str, float]) -> None:
        bar.update(step - bar.n)
        if "psnr" in metrics:
            bar.write(
                f"step {step}: loss {metrics['loss']:.4g}, validation {metrics['psnr']:.2f} dB"
            )

    module = Supervised(cfg, training, validation, out, report)
    print(f"Training on {len(training)} slices and validating on {len(validation)}, into {out}")
    for note in module.notes:
        print(note)
    with tqdm(total=cfg.steps, initial=module.taken, unit="step", disable=None) as bar:
        module.train_to_the_end()
    print(f"The best validation PSNR, {module.best:.2f} dB, is that of {out / 'best.ckpt'}")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "python -m dipexp.train", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("overrides", nargs="*", help="as for dipexp.run, and train.*")
    parser.add_argument("--config-dir", action="append", default=[], help="your own options")
    args = parser.parse_intermixed_args(argv)
    with one_line_errors():
        train(compose(args.overrides, "train", args.config_dir))


if __name__ == "__main__":
    main()
