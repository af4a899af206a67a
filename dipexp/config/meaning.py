"""Combinations of options that have no meaning, each with what to type."""

from collections.abc import Iterator

from omegaconf import DictConfig

BAND_LIMITS = ("bandlimit", "bandlimit_fixed")
TRAINING = ("mae", "adam", "last", 0)


def needing(cfg: DictConfig, source: str) -> str | None:
    """The option, if any, that says it `needs` this input."""
    for group in ("arch", "loss"):
        if cfg[group].get("needs") == source:
            return f"{group}={cfg[group].name}"
    return None


def objections(cfg: DictConfig) -> Iterator[str]:
    yield from _without_network(cfg) if cfg.arch.name == "none" else _of_network(cfg)
    yield from _of_training(cfg)
    yield from _of_task(cfg)


def _without_network(cfg: DictConfig) -> Iterator[str]:
    if cfg.solver.name == "none":
        yield "arch=none needs a classical solver: type recipe=wavelet, or choose solver=."
    if cfg.solver.name == "sense" and cfg.solver.weight is None:
        yield "solver=sense cannot choose its weight: type solver.weight=0.01."
    if cfg.reg or cfg.stop.name != "last":
        yield f"solver={cfg.solver.name} fits no network: type reg=none stop=last."


def _of_network(cfg: DictConfig) -> Iterator[str]:
    arch, source = f"arch={cfg.arch.name}", cfg.input.name
    if cfg.arch.get("needs") == "noise":
        if source != "noise":
            given = needing(cfg, "adjoint") or needing(cfg, "feedback") or f"input={source}"
            yield f"{arch} grows its image from a small noise input, so it cannot take {given}."
        if "bandlimit" in cfg.reg and cfg.upsampler.name != "none":
            yield (
                f"reg=bandlimit would blur the 8x4 noise input of {arch} to a constant: type "
                "reg=bandlimit_fixed."
            )
    yield from _of_feedback(cfg)
    if (cause := needing(cfg, "adjoint")) and source == "noise":
        yield f"{cause} needs the measurements as the network's input: type input=adjoint."
    if cfg.arch.get("residual") and "adjoint" not in source:
        yield "arch.residual adds to A^H y: type input=adjoint, or arch.residual=false."
    for name in BAND_LIMITS:
        if name in cfg.reg and source == "adjoint":
            yield f"reg={name} blurs the noise input, and there is none: type input=adjoint_noise."
    if "upsampler" not in cfg.arch and cfg.upsampler.name != "own":
        yield f"{arch} has no upsampler to replace: leave out upsampler=."
    if cfg.stop.name == "verified" and cfg.solver.name == "none":
        yield "stop=verified compares the fit with a classical image: type solver=wavelet."
    if cfg.solver.name != "none" and source != "feedback" and cfg.stop.name != "verified":
        yield f"{arch} has no use for solver={cfg.solver.name}: type arch=none, or solver=none."
    if cfg.uncertainty and source != "feedback":
        yield "Only classical and self-taught methods estimate their error: type uncertainty=false."
    if cfg.warm_start and (cfg.together > 1 or cfg.slices_per_job):
        yield (
            f"recipe={cfg.recipe} starts each slice from the one before, which together= and "
            "slices_per_job= would fit at the same time: type warm_start=false."
        )
    if cfg.warm_start and "noise" in source:
        yield "A network fitted to one noise input is no start for another: type warm_start=false."
    if cfg.steps == 0 and not cfg.checkpoint:
        yield "steps=0 is for a trained network: type checkpoint=, or more steps."


def _of_feedback(cfg: DictConfig) -> Iterator[str]:
    other = "For another method, type recipe=paper."
    if cfg.input.name != "feedback":
        if cause := needing(cfg, "feedback"):
            yield f"{cause} is part of a self-taught denoiser: type input=feedback. {other}"
        return
    if cfg.loss.get("needs") != "feedback":
        yield f"A self-taught denoiser learns by loss=denoising, not loss={cfg.loss.name}. {other}"
    if (arch := cfg.arch.name) in ("modl", "swin_unet"):
        yield f"arch={arch} takes one whole image, and a denoiser learns on patches. {other}"
    for name in (*BAND_LIMITS, "tv"):
        if name in cfg.reg:
            yield f"reg={name} has nothing to act on in a self-taught denoiser. {other}"
    if cfg.scaling != "peak":
        yield "input=feedback sets its noise levels for a peak of 1: type scaling=peak."


def _of_training(cfg: DictConfig) -> Iterator[str]:
    plain = cfg.input.name == "adjoint" and cfg.steps and not (cfg.reg or cfg.checkpoint)
    usual = (cfg.loss.name, cfg.optimizer.name, cfg.stop.name, cfg.lr_decay) == TRAINING
    if "train" in cfg and not usual:
        yield "Training has one method: leave out loss=, optimizer=, stop= and lr_decay=."
    if "train" in cfg and cfg.scaling != "peak":
        yield "Training scales each slice to a peak of 1: leave out scaling=."
    if "train" in cfg and cfg.mask.name == "none":
        yield "Training undersamples its scans itself: choose another mask=."
    if "train" in cfg and not plain:
        yield "Training takes input=adjoint and a step or more, and neither reg= nor checkpoint=."
    if (cfg.checkpoint or "train" in cfg) and cfg.task.name != "mri":
        yield f"Trained networks are for task=mri, not task={cfg.task.name}."


def _of_task(cfg: DictConfig) -> Iterator[str]:
    task = cfg.task.name
    if task != "mri" and cfg.coils.name != "per_coil" and cfg.solver.name == "none":
        yield f"task={task} has no coils: type coils=per_coil."
    if task in ("denoise", "deblur") and cfg.data_consistency:
        yield f"task={task} has no samples to put back: type data_consistency=false."
    if task in ("denoise", "deblur") and cfg.mask.name == "file":
        yield f"task={task} takes no mask: type task=inpaint."
    if task == "inpaint" and cfg.mask.name == "none":
        yield "task=inpaint needs to know which pixels are missing: type mask=file mask.path=FILE."
