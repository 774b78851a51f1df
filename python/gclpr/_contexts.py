"""How a context is written in Python."""

from collections.abc import Sequence
from typing import Any, TypeAlias

# A column's name, or its position in an array.
Column: TypeAlias = str | int


class Context:
    """A context's columns, with the options that its flag takes.

    >>> Regressor(cyclic=Context("hour", period=24), graph=Context("airport", edges=routes))

    An option that names a file takes a path or a data frame.
    """

    def __init__(self, *columns: Column, **options: Any) -> None:
        self.columns = columns
        self.options = options

    def __repr__(self) -> str:
        options = (f"{key}={value!r}" for key, value in self.options.items())
        return f"Context({', '.join([*map(repr, self.columns), *options])})"


# The columns of one context, a Context, or a list of several of either.
Contexts: TypeAlias = Column | Context | Sequence[Column] | Sequence[Context | Sequence[Column]]


def listed(value: Any) -> list[Any]:
    """Returns the items of a collection, or a lone value as the only one."""
    if value is None:
        return []
    return [value] if isinstance(value, str) or not hasattr(value, "__iter__") else list(value)


def separate(given: Contexts | None) -> list[Context]:
    items = listed(given)
    if items and not any(isinstance(item, Context | list | tuple) for item in items):
        return [Context(*items)]
    return [item if isinstance(item, Context) else Context(*listed(item)) for item in items]
