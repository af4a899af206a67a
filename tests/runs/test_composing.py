import subprocess
import sys
from pathlib import Path

import pytest
from hydra import compose as hydra_compose
from hydra import initialize
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from dipexp.config.compose import compose
from dipexp.config.overrides import quote, unquote
from dipexp.config.plain import from_plain, plain
from dipexp.errors import ConfigError


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("arch=A8_ful_32", "arch=A8_full_32"),
        ("arch=a8_FULL_32", "arch=A8_full_32"),
        ("reg=[tv,lipshitz]", "reg=lipschitz"),
        ("stpes=3", "steps="),
        ("width=3", "arch.width="),
        ("reg.tv.weight=1", "add reg=tv"),
        ("stop.window=9", "add stop=self_validation"),
        ("mask=file", "mask.path="),
        ("reg=tv,l2", "reg=[tv,l2]"),
        ("loss=[mae,mse]", "-m loss=a,b"),
        ("sweep=table2", "-m sweep="),
        ("steps", "key=value"),
        ("out=", "type a path"),
        ("hydra.run.dir=here", "out="),
        ("steps=(3", "Cannot read"),
    ],
)
def test_a_mistake_gets_one_line_that_says_what_to_type(typed, advice):
    with pytest.raises(ConfigError) as caught:
        compose([typed])
    assert advice in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("path", ["a b,c=d[é].npy", "${steps}/x", "it's\\", "007", "true", "a:b#c"])
def test_a_path_needs_no_quotes(path):
    assert compose([f"data.path={path}"]).data.path == path


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.text("${}\\'\",= []aé:", min_size=1))
def test_any_path_survives_quoting_and_saving(path):
    assert unquote(quote(path)) == path
    assert plain(OmegaConf.create(OmegaConf.to_yaml(from_plain({"p": path})))) == {"p": path}


def test_a_callers_hydra_is_neither_changed_nor_heeded(monkeypatch):
    before = compose()
    monkeypatch.setattr(ConfigStore.instance(), "repo", dict(ConfigStore.instance().repo))
    ConfigStore.instance().store(name="config", node={"theirs": 1})
    with initialize(version_base="1.3"):
        hydra = GlobalHydra.instance().hydra
        assert compose() == before
        assert GlobalHydra.instance().hydra is hydra
        assert hydra_compose("config") == {"theirs": 1}
    assert "arch" not in ConfigStore.instance().repo


def test_a_users_option_combines_with_the_packages(user):
    cfg = compose(["reg=[tripwire,tv]", "reg.tripwire.broken=true"], config_dirs=[user.folder])
    assert cfg.reg.tripwire.broken
    assert set(cfg.reg) == {"tripwire", "tv"}


def test_a_users_recipe_needs_no_name_and_is_never_ignored():
    file = Path("mine/recipe/quick.yaml")
    file.parent.mkdir(parents=True)
    file.write_text("# @package _global_\nsteps: 7\n")
    cfg = compose(["recipe=quick"], config_dirs=["mine"])
    assert (cfg.recipe, cfg.steps) == ("quick", 7)
    file.write_text("steps: 7\n")
    with pytest.raises(ConfigError, match="@package _global_"):
        compose(["recipe=quick"], config_dirs=["mine"])


@pytest.mark.parametrize(
    ("content", "advice"), [(b"_target_: a.B", "a key of its own"), (b"# caf\xe9 ", "not UTF-8")]
)
def test_a_fault_in_a_users_option_is_named(user, content, advice):
    (user.folder / "reg" / "faulty.yaml").write_bytes(content)
    with pytest.raises(ConfigError, match=advice):
        compose(["reg=faulty"], config_dirs=[user.folder])


def test_help_and_errors_import_no_heavy_library():
    script = """
import sys
from dipexp.run import main
for arguments in (["--help"], ["steps=-1"], ["-m", "sweep=table2", "steps=-1"]):
    try:
        main(arguments)
    except SystemExit as ending:
        assert ending.code == (0 if arguments == ["--help"] else 2)
assert not {"torch", "lightning", "matplotlib", "wandb"} & set(sys.modules)
"""
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "bandlimit" in done.stdout
    assert "table5" in done.stdout
    assert len(done.stderr.splitlines()) == 2


def test_scipy_signal_is_skipped_at_start_up_and_real_for_all_that_torchmetrics_imports():
    script = """
import sys
from dipexp.runs import startup

class AtTorch:
    def find_spec(self, name, *rest):
        if name == "torch":  # which comes after the question, and before most else
            print("scipy.signal" in sys.modules)
            from scipy.signal.windows import hann
            print(*hann(3))
            sys.exit()

sys.meta_path.insert(0, AtTorch())
startup.import_fit()
"""
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.stdout.split() == ["False", "0.0", "1.0", "0.0"], done.stderr
