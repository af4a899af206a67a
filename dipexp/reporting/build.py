"""Everything that a sweep's folder shows, rebuilt from its cells."""

from pathlib import Path

from filelock import FileLock

from dipexp.errors import DataError
from dipexp.sweep.plan import Plan


def build_report(out: Path) -> str:
    """Write the tables, the plots and the page. Returns the main results, for a terminal."""
    plan = Plan.load(out)
    if plan is None:
        raise DataError(f"{out} holds no sweep.json: name the out= folder of a run with -m.")
    # Plotting libraries load slowly, and a sweep's jobs and errors should not wait for them.
    from dipexp.reporting import texts
    from dipexp.reporting.page import page
    from dipexp.reporting.plots import plot_curves
    from dipexp.reporting.results import Results
    from dipexp.reporting.sheets import sheet
    from dipexp.runs.stored import write_text

    # Reading under the lock too, so that the last job to write has seen every other's results.
    with FileLock(out / "state" / "report.lock"):
        results = Results(out, plan)
        sheets = [sheet(table, results) for table in plan.tables]
        write_text(out / "table.md", texts.markdown(sheets, results))
        write_text(out / "table.tex", texts.latex(sheets, results))
        write_text(out / "table.csv", texts.comma_separated(results))
        plots = []
        for number, table in enumerate(plan.tables, 1):
            paths = {metric: out / "plots" / f"{number}_{metric}.png" for metric in table.curves}
            plots.append(
                [p for metric, p in paths.items() if plot_curves(p, table, metric, results)]
            )
        write_text(out / "report.html", page(sheets, plots, results))
    blocks = []
    for one in sheets:
        heading = ": ".join(filter(None, (one.table.title, one.grids[0].title)))
        verdicts = [f"{v.outcome:>9}  {v.says}\n{'':11}{v.evidence}" for v in one.verdicts]
        blocks.append("\n".join(["", heading, texts.markdown_grid(one.grids[0]), *verdicts]))
    return "\n".join(blocks) + "\n"
