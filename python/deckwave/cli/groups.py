"""Options that several commands take together, declared once as a TypedDict of Typer's annotations."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, is_typeddict


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each key of a TypedDict parameter as an option. The command gets those that were given."""
    groups: dict[str, list[str]] = {}
    shown = []
    for parameter in inspect.signature(command).parameters.values():
        if is_typeddict(parameter.annotation):
            options = parameter.annotation.__annotations__
            groups[parameter.name] = list(options)
            shown += [
                parameter.replace(name=name, annotation=options[name], default=None) for name in options
            ]
        else:
            shown.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        for group, names in groups.items():
            given[group] = {name: value for name in names if (value := given.pop(name)) is not None}
        command(**given)

    run.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return run
