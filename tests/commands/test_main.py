import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


def test_help_loads_no_heavy_library():
    code = (
        "import sys, taiyaku.commands.main as m; m.main(['--help']);"
        "print({'torch', 'numpy'} & {*sys.modules})"
    )
    lines = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.splitlines()
    assert (lines[0], lines[-1]) == ("usage: taiyaku COMMAND [options]", "set()")


def test_an_unknown_command_or_option_gets_one_message(cli):
    assert "no command 'fitt'" in cli.error("fitt")
    assert "--colour" in cli.error("tokenize", "corpus", "--colour")
    assert "invalid choice" in cli.error("paraphrase", "find")


@pytest.mark.parametrize(
    ("config", "command"),
    [
        (path.stem, "fit" if "optimizer" in path.read_text() else "predict")
        for path in sorted(ROOT.glob("configs/*.yaml"))
        if "class_path" in path.read_text()
    ],
)
def test_every_recipe_takes_the_overlays(cli, capsys, config, command):
    with pytest.raises(SystemExit, match=r"^0$"):
        cli(command, "--config", config, "--config", "laptop", "--config", "ddp", "--print_config")
    resolved = yaml.safe_load(capsys.readouterr().out)
    assert "distilbert" in resolved["model"]["init_args"]["encoder"]
    assert (resolved["trainer"]["strategy"], resolved["data"]["init_args"]["corpus"]) == (
        "ddp",
        "taiyaku:sample",
    )


def test_every_package_is_listed_for_installation():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = [path for depth in range(5) for path in ROOT.glob(f"taiyaku/{'*/' * depth}__init__.py")]
    assert set(listed) == {".".join(path.parent.relative_to(ROOT).parts) for path in found}


@pytest.mark.slow
def test_the_demo_shows_both_pipelines_and_ends_with_a_page(cli, tiny_bert, tmp_path):
    shown = cli("demo", "--output", tmp_path, "--encoder", tiny_bert)
    assert "気 が 向い たら 行く よ 。\nI will go if I feel like it ." in shown.out
    assert "気–." not in shown.out
    assert "行く–go" in shown.out
    assert "\n  行く: " in shown.out
    assert re.search(r"(?m)^\S+\t0\.\d+\t", shown.out), "the lookup found nothing"
    assert "not accurate" in shown.lines[-2]
    page = Path(shown.lines[-1]).read_text()
    assert all(f"<h2>{part}: " in page for part in ("Analyses", "Links", "Dictionary", "Run"))


def test_the_demo_leaves_a_users_folder_alone(cli, write):
    assert "Name a new or empty folder" in cli.error(
        "demo", "--output", write("mine/text.txt", "keep").parent
    )


def test_a_stopped_command_ends_although_a_finaliser_waits_for_ever():
    code = """if True:
        import signal, threading
        from taiyaku import signals
        from taiyaku.commands import main

        class Loader:
            def __del__(self):
                threading.Event().wait()

        def run_command(*_):
            loader = Loader()
            signal.raise_signal(signal.SIGTERM)

        signals._SECONDS_TO_EXIT, main.run_command = 0.2, run_command
        main.main()
    """
    assert (
        subprocess.run([sys.executable, "-c", code, "predict"], timeout=60, check=False).returncode
        == 143
    )


def test_a_signal_that_a_finaliser_dropped_does_not_kill_a_command_that_has_ended():
    code = """if True:
        import atexit, signal, time
        from taiyaku.commands import main

        class Loader:
            def __del__(self):
                signal.raise_signal(signal.SIGTERM)

        def run_command(*_):
            Loader()
            raise RuntimeError("a worker has died")

        atexit.register(time.sleep, 0.3)
        main.run_command = run_command
        main.main()
    """
    stopped = subprocess.run([sys.executable, "-c", code, "predict"], timeout=60, check=False)
    assert stopped.returncode == 143
