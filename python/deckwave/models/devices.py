"""Which optional packages are installed, and where a model should run."""

import os
from importlib import import_module, metadata
from importlib.util import find_spec
from types import ModuleType

from deckwave.errors import DeviceError, InputError

DEVICES = ("auto", "cpu", "cuda")
_REINSTALL = (
    "run: pip uninstall onnxruntime onnxruntime-gpu, "
    'then in the deckwave checkout either pip install ".[gpu]" or pip install ".[cpu]"'
)


def installed_wheels() -> dict[str, str]:
    """Return the version of each ONNX Runtime wheel that is installed, without importing any."""
    wheels = ("onnxruntime", "onnxruntime-gpu")
    return {name: found.version for name in wheels for found in metadata.distributions(name=name)}


def wheel_conflict() -> str:
    """Return an explanation if both wheels are installed, and otherwise an empty string."""
    conflict = "onnxruntime and onnxruntime-gpu are both installed, and overwrite each other's files"
    return f"{conflict}; {_REINSTALL}" if len(installed_wheels()) > 1 else ""


def import_onnxruntime(extra: str = "cpu") -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads
    try:
        runtime = import_module("onnxruntime")
        runtime.disable_telemetry_events()
    # Removing one of two wheels takes the files of both, and can leave an empty package.
    except (ImportError, AttributeError) as error:
        cause = f'this needs ONNX Runtime ({error}); in the deckwave checkout run: pip install ".[{extra}]"'
        if installed_wheels():
            cause = wheel_conflict() or f"ONNX Runtime is installed but broken ({error}); {_REINSTALL}"
        raise DeviceError(cause) from None
    return runtime


def check_training_packages(packages: tuple[str, ...] = ("torch", "safetensors", "huggingface_hub")) -> None:
    """Raise unless a network can be trained, and then run."""
    wheel = "" if installed_wheels() else ",cpu"
    for package in packages:
        if not find_spec(package):
            raise DeviceError(
                f'training a network needs {package}; in the deckwave checkout run: pip install ".[deep{wheel}]"'
            )
    import_onnxruntime()


def check_device(device: str) -> None:
    if device not in DEVICES:
        raise InputError(f"unknown device '{device}'; use one of {', '.join(DEVICES)}")


def check_cpu_only(device: str, method: str) -> None:
    """Refuse CUDA for a method that would otherwise run on the CPU without saying so."""
    check_device(device)
    if device == "cuda":
        raise DeviceError(f"CUDA cannot be used: the {method} method runs only on the CPU; use --device cpu")
