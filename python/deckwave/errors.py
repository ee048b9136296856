"""The errors that deckwave raises on purpose. Each message names the cause and the remedy."""

from collections.abc import Iterable, Sequence


class DeckwaveError(Exception):
    """Base of every expected error; the command line prints these without a traceback.

    >>> try:
    ...     dw.read("A1.lvm")
    ... except dw.DeckwaveError as error:
    ...     print(error)
    A1.lvm: no such file or folder; check the path
    """


class InputError(DeckwaveError, ValueError):
    """A file, table or argument cannot be used as given.

    >>> dw.read_survey(".", spacing=0)
    Traceback (most recent call last):
    deckwave.errors.InputError: the spacing must be above zero and finite, not 0
    """


class NoRecordsError(InputError):
    """A folder holds no survey table and no record files, as before the first hit is saved."""


class AccessError(InputError):
    """The system would not let a file be read just now, as when another program holds it open."""


class ModelError(DeckwaveError, ValueError):
    """A model file is missing, damaged, or of a version that this release does not know.

    >>> try:
    ...     detector = dw.echo.load("absent.onnx")
    ... except dw.ModelError:
    ...     detector = dw.echo.load()
    """


class DeviceError(DeckwaveError, RuntimeError):
    """The requested device, or a package that the job needs, is not available.

    >>> try:
    ...     detector = dw.echo.load(device="cuda")
    ... except dw.DeviceError:
    ...     detector = dw.echo.load(device="cpu")
    """


def first_few(names: Iterable[object], most: int = 3) -> str:
    """Return names for a message, such as `a, b, c and 4 more`."""
    listed = list(map(str, names))
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def choose(name: str, known: Sequence[str], what: str) -> str:
    """Return one of the known names, however its case and hyphens are typed."""
    if (chosen := "-".join(name.lower().replace("_", " ").split())) not in known:
        raise InputError(f"unknown {what} '{name}'; use one of {', '.join(known)}")
    return chosen
