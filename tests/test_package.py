import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import deckwave as dw
from deckwave import _core


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[1],
    )


@pytest.mark.parametrize("path", [path for path in _core.vector_paths() if path != _core.vector_path()])
def test_kernels_on_the_other_vector_paths(path):
    assert (
        python(
            "-c", "from deckwave import _core; print(_core.vector_path())", DECKWAVE_ISA=path
        ).stdout.strip()
        == path
    )
    modules = [
        file for file in Path(__file__).parent.glob("*/test_*.py") if "mark.kernel" in file.read_text("utf-8")
    ]
    done = python("-m", "pytest", *modules, "-q", "-m", "kernel", "-p", "no:cacheprovider", DECKWAVE_ISA=path)
    assert done.returncode == 0, done.stdout


def test_an_unknown_vector_path_is_refused():
    done = python("-m", "deckwave", "info", DECKWAVE_ISA="mmx")
    assert done.returncode == 1
    assert "DECKWAVE_ISA" in done.stderr
    assert "Traceback" not in done.stderr


def test_import_stays_light():
    loaded = python("-c", "import sys, deckwave; print(*sys.modules)").stdout.split()
    assert "deckwave._core" in loaded
    assert not {"pandas", "scipy", "matplotlib", "sklearn", "onnx", "onnxruntime", "typer", "torch"} & set(
        loaded
    )


def test_the_demo_needs_no_extra(tmp_path):
    hide = "import sys; sys.modules.update(onnxruntime=None, torch=None, sklearn=None)"
    done = python("-c", f"{hide}; from deckwave.cli import main; main()", "demo", "-o", str(tmp_path))
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "map.png").exists()


def test_a_name_that_the_console_cannot_show_is_escaped(tmp_path):
    table = tmp_path / "inspections.csv"
    table.write_text("Bridge,Year,Deck\n교량,2024,6\n", "utf-8")
    command = "-m", "deckwave", "condition", "forecast", table, "--model", "markov", "-o", tmp_path / "out"
    done = python(*command, PYTHONIOENCODING="cp1252")
    assert done.returncode == 0, done.stderr
    assert r"\uad50\ub7c9" in done.stdout


def test_one_version():
    assert dw.__version__ == version("deckwave")
