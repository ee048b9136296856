"""What the tests and the docstrings' examples share."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "python"
# Any other need is a program on the PATH.
HAS = {
    "torch": lambda: find_spec("torch"),
    "de_DE": Path("/usr/share/i18n/locales/de_DE").exists,
    "DECKWAVE_ONNXRUNTIME_ROOT": lambda: os.environ.get("DECKWAVE_ONNXRUNTIME_ROOT"),
}


def pytest_addoption(parser):
    parser.addoption("--require-all", action="store_true", help="fail a test whose needs are not installed")


def pytest_ignore_collect(collection_path):
    """Looking for examples imports a module, and some need torch."""
    is_source = collection_path.suffix == ".py" and collection_path.is_relative_to(SOURCE)
    return True if is_source and ">>>" not in collection_path.read_text("utf-8") else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("deep") or "torch" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.needs("torch"))


def pytest_runtest_setup(item):
    for need in (need for mark in item.iter_markers("needs") for need in mark.args):
        if not (HAS[need]() if need in HAS else shutil.which(need)):
            (pytest.fail if item.config.getoption("--require-all") else pytest.skip)(f"needs {need}")


@pytest.fixture(autouse=True)
def example_setting(request):
    """An example runs in an empty folder, with the usual names imported."""
    if isinstance(request.node, pytest.DoctestItem):
        import numpy as np
        import pandas as pd

        import deckwave as dw

        request.getfixturevalue("doctest_namespace").update(dw=dw, np=np, pd=pd, Path=Path)
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
