"""The first wave simulator, in Numba, which lies beside the checkout and is read in place."""

import os
import runpy
from types import SimpleNamespace

import numba
import pytest

from benchmarks.data import SHARED

PATH = SHARED.parent / "prototypes" / "plate_waves.py"


def plate_waves() -> SimpleNamespace:
    """Its names. It is compiled anew, since it would write its cache into a folder that is not ours."""
    if not PATH.exists():
        pytest.skip("the prototype is absent: ../shared/prototypes")
    njit = numba.njit
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numba, "njit", lambda **options: njit(**options | {"cache": False}))
        return SimpleNamespace(**runpy.run_path(os.fspath(PATH)))
