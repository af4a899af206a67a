from pathlib import Path

import pytest
from run_support import rows, write_scan

from dipexp import train
from dipexp.config.overrides import grid
from dipexp.sweep.design import experiments, of_file
from dipexp.sweep.plan import Plan
from dipexp.sweep.prepare import prepare

TOY = ["steps=2", "data.size=32", "data.coils=2", "precision=float32", "wandb.mode=disabled"]
# For each file: how many cells the paper's grid has, and overrides that leave a few small ones.
FILES = {
    "table2": (29, "arch.width=32 arch.depth=2,8"),
    "table3": (6, "arch.width=64 arch.depth=2"),
    "table4": (36, "arch.depth=2 arch.width=4"),
    "table6": (5, "arch.width=4"),
    "table7": (24, "arch.depth=2 arch.width=4 stop.window=30"),
    "table9": (8, "arch.width=4 data.acquisition=[AXFLAIR]"),
    "table10": (8, "arch=deep_decoder arch.width=4"),
    "table11": (18, "arch.depth=2 arch.width=4"),
    "fig2": (24, "arch=conv_decoder arch.width=4"),
    "fig3": (12, "arch=A8_zero_256 arch.width=4"),
    "fig4": (7, "arch.width=4"),
    "fig5": (18, "arch.depth=2,8 arch.width=4 reg=none,bandlimit"),
    "fig8": (27, "arch=deep_decoder arch.width=4 seed=0"),
    "fig10": (27, "arch.depth=8 arch.width=4 seed=0"),
    "fig13": (4, "arch.width=4"),
    "fig15": (3, "arch.width=8"),
    "auto": (12, "arch.width=4 loss.patches=2 solver.steps=5 input.polish=1"),
    "sure_fig2": (8, "mask=random arch.width=4 arch.unrolls=2"),
    "sure_fig3": (10, "mask=variable_density_2d arch.width=4 arch.unrolls=2"),
}


def planned(*overrides):
    return prepare(grid([*TOY, *overrides]), None, "config", [])


def test_every_table_and_figure_has_a_sweep():
    wanted = [f"table{n}" for n in range(2, 12)] + ["sure_fig2", "sure_fig3"]
    wanted += [f"fig{n}" for n in (*range(2, 6), *range(7, 16))]
    assert set(wanted) <= experiments().keys()
    assert {file.stem for file in experiments().values()} == FILES.keys()


@pytest.mark.parametrize("name", FILES)
def test_every_cell_composes_to_a_config_of_its_own(name):
    plan, cells = planned(f"sweep={name}")
    assert not cells.errors
    assert len(plan.cells) == FILES[name][0]
    assert len({str(ready.identity.settings) for ready in cells.ready.values()}) == len(cells.ready)


@pytest.mark.parametrize("name", [*FILES, "fig11"])
def test_every_sweep_runs_at_toy_size(command, monkeypatch, name):
    monkeypatch.setattr("dipexp.reporting.plots.plot_curves", lambda *arguments: False)
    done = command(
        "-m", f"sweep={name}", *TOY, *FILES[experiments()[name].stem][1].split(), "out=o"
    )
    assert done.status == 0, done.err
    lines = rows("o/table.csv")
    assert all(line["mean"] or line["row"].startswith("Supervised") for line in lines)
    for table in Plan.load(Path("o")).tables:
        assert {line["score"] for line in lines} >= set(table.scores)
    assert "No slice has this score" not in Path("o/table.md").read_text()
    if name in {"table9", "sure_fig3"}:
        assert "Not run: it needs checkpoint=PATH" in Path("o/report.html").read_text()


@pytest.mark.parametrize("name", sorted(experiments().keys() - FILES.keys()))
def test_experiments_of_one_file_share_its_grid(name):
    mine, first = of_file(name), of_file(experiments()[name].stem)
    assert mine.title != first.title
    assert [(t.rows, t.columns) for t in mine.layouts] == [
        (t.rows, t.columns) for t in first.layouts
    ]


def test_published_figures_stay_with_their_cells_when_a_sweep_shrinks_or_grows():
    plan, cells = planned("sweep=table5", "arch=A2_full_64,A2_full_32", "reg=[lipschitz,bandlimit]")
    (table,) = plan.tables
    assert {(e.row, e.column): e.published.get("paper_psnr") for e in table.entries} == {
        ("Band limit + Lipschitz", "A2_full_64"): 33.12,
        ("Band limit + Lipschitz", "A2_full_32"): None,
    }
    assert [ready.cfg.arch.width for ready in cells.ready.values()] == [64, 32]


def test_another_swept_key_repeats_the_table():
    plan, _ = planned("sweep=fig15", "reg=none", "mask.acceleration=2,3", "seed=0,1")
    assert [table.title for table in plan.tables] == ["mask.acceleration 2", "mask.acceleration 3"]
    assert [len(entry.cells) for table in plan.tables for entry in table.entries] == [2, 2]


def test_a_checkpoint_is_applied_as_it_is_in_the_supervised_row_and_counts_by_content(command):
    for seed in range(2):
        write_scan(Path(f"scans/{seed}.npy"), seed=seed, size=32)
    small = ("data.path=scans", "arch.width=4", "steps=1", "precision=float32")
    for seed in range(2):
        assert not command(*small, f"seed={seed}", f"out=net{seed}", main=train.main).status
    sweep = ("-m", "sweep=table9", "data.acquisition=[AXFLAIR]", *small, *TOY[-1:], "out=o")
    assert command(*sweep, "checkpoint=net0/best.ckpt").status == 0
    steps = {line["row"]: line["mean"] for line in rows("o/table.csv") if line["score"] == "steps"}
    assert (steps["Supervised U-Net"], steps["Regularized"]) == ("0.0", "1.0")
    assert command(*sweep).status == 0
    assert "not run" not in Path("o/table.md").read_text()
    Path("net1/best.ckpt").replace("net0/best.ckpt")
    assert "checkpoint was" in command(*sweep, "checkpoint=net0/best.ckpt").errors[0]


def own_file(text, *overrides):
    """The config at each place of a user's sweep."""
    Path("mine.yaml").write_text(text)
    plan, cells = planned("sweep=mine.yaml", *overrides)
    return {place: cells.ready[name].cfg for place, (name,) in plan.places().items()}


def test_tables_that_differ_only_in_what_they_fix_have_cells_of_their_own():
    found = own_file(
        "tables: [{title: a, rows: reg=tv, fixed: lr=0.1}, {title: b, rows: reg=tv, fixed: lr=0.2}]"
    )
    assert [cfg.lr for cfg in found.values()] == [0.1, 0.2]


def test_a_depth_and_a_width_never_replace_the_chosen_architecture():
    found = own_file("{protocol: arch=conv_decoder, tables: [{rows: arch.depth=5 arch.width=64}]}")
    assert {place[1]: cfg.arch.name for place, cfg in found.items()} == {
        "depth 5, width 64": "conv_decoder"
    }
    plan, _ = planned("sweep=fig10", "arch=A8_half_256", "seed=0")
    assert list(plan.places()) == [("", "skips half", "depth 8")]


def test_labels_stay_as_written_and_one_item_needs_no_list():
    claim = "{says: x, above: 0.10, below: No}"
    found = own_file(f"tables: {{rows: {{No: , 0.10: lr=0.1}}, scores: ssim, claims: {claim}}}")
    assert [place[1] for place in found] == ["No", "0.10"]
    assert of_file("mine.yaml").layouts[0].scores == ["ssim"]


def test_a_row_that_is_edited_is_refused_and_a_mistyped_score_is_named(command):
    text = "tables: [{rows: {Quick: lr=0.1}, scores: [psnr, sism]}]"
    sweep = ("-m", "sweep=mine.yaml", *TOY, "arch.width=4", "out=o")
    Path("mine.yaml").write_text(text)
    assert command(*sweep).status == 0
    assert "No finished slice has the score sism" in Path("o/table.md").read_text()
    Path("mine.yaml").write_text(text.replace("0.1", "0.2"))
    assert "lr was 0.1 and is now 0.2" in command(*sweep).errors[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tables: [{rows: 'reg=none,tv', colums: 'lr=1,2'}]", "colums"),
        ("tables: [{rows: 'reg=none,tv', claims: [{says: x, above: [l2], below: [tv]}]}]", "'l2'"),
        ("tables: [", "not a valid sweep file"),
        ("", "tables:"),
        ("tables: [{rows: {TV: reg=tv, TV: reg=l2}}]", "repeats 'TV'"),
        ("tables: [{rows: {TV: {reg: tv}}}]", "one line of overrides"),
    ],
)
def test_a_fault_in_a_users_own_file_is_named(command, text, cause):
    Path("my sweep.yaml").write_text(text)
    (line,) = command("-m", "sweep=my sweep.yaml").errors
    assert cause in line
