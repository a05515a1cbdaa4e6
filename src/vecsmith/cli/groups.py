"""Options that several verbs take together, each group declared once as a dataclass."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


def with_groups(verb: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each parameter that is a dataclass, and give the verb the whole."""
    own = signature(verb).parameters
    groups = {name: own[name].annotation for name in own if is_dataclass(own[name].annotation)}
    flat = [
        parameter.replace(kind=Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (
            signature(groups[name]).parameters.values() if name in groups else [own[name]]
        )
    ]

    @wraps(verb)
    def gathering(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        verb(**values)

    gathering.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gathering
