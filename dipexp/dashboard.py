"""`python -m dipexp.dashboard ENTITY`: save a wandb workspace for the runs of a project."""

import argparse
import os
from collections.abc import Sequence
from typing import Any

from dipexp.errors import DipexpError
from dipexp.runs.console import one_line_errors, reason_of
from dipexp.runs.curves import CURVES
from dipexp.runs.tracking import COLUMNS, QUIET

_SCORES = ("psnr", "ssim", "masked_psnr", "paper_psnr")
_PICTURES = ("zero_filled", "image", "reference", "error")


def workspace(entity: str, project: str) -> Any:
    """The dashboard, built without a connection."""
    os.environ.update(QUIET)
    import wandb_workspaces.reports.v2 as panels
    import wandb_workspaces.workspaces as views

    axes: list[Any] = [*map(panels.Config, COLUMNS), panels.SummaryMetric("psnr")]
    sections: dict[str, list[Any]] = {
        "Scores": [panels.BarPlot(title=score, metrics=[score]) for score in _SCORES],
        "Architecture": [
            panels.ParallelCoordinatesPlot(
                columns=[*map(panels.ParallelCoordinatesPlotColumn, axes)]
            ),
            panels.ScatterPlot(x=panels.SummaryMetric("seconds"), y=panels.SummaryMetric("psnr")),
        ],
        "Curves": [panels.LinePlot(title=name, x="step", y=[f"curves/{name}"]) for name in CURVES],
        "Slices": [panels.LinePlot(title=s, x="slice", y=[f"slices/{s}"]) for s in _SCORES[:2]],
        "Pictures": [panels.MediaBrowser(media_keys=[f"pictures/{kind}"]) for kind in _PICTURES],
    }
    return views.Workspace(
        entity=entity,
        project=project,
        name="dipexp",
        sections=[views.Section(name, shown, is_open=True) for name, shown in sections.items()],
    )


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m dipexp.dashboard", description=__doc__)
    parser.add_argument("entity", help="your wandb user or team; needs `wandb login`")
    parser.add_argument("--project", default="dipexp", help="the runs' wandb.project")
    arguments = parser.parse_args(argv)
    with one_line_errors():
        view = workspace(arguments.entity, arguments.project)
        try:
            view.save()
        except Exception as error:  # wandb's own, and those of its HTTP libraries
            raise DipexpError(f"wandb did not save the dashboard. {reason_of(error)}") from error
        print(view.url)


if __name__ == "__main__":
    main()
