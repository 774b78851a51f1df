"""One loess curve."""

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ._columns import Packed, text
from ._contexts import Column, listed
from ._frames import Frame
from ._model import share
from ._native import Call, running
from ._training import KIND_KEY

if TYPE_CHECKING:
    import pandas


def smooth(
    data: Any,
    x: Column,
    y: Column,
    *,
    by: Column | None = None,
    span: float | None = None,
    degree: int | None = None,
    level: float | None = None,
    missing: float | str | Sequence[float | str] | None = None,
    real: float | Sequence[float] | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> "pandas.DataFrame":
    """Returns a curve of the column y on x, with its confidence band, as gclpr smooth does.

    The result has prediction, se, lower and upper, on the data's index. There is a curve for each label in by.
    The span is the share of the rows in each window: left out, it is chosen, with allowance for correlated noise.
    """
    frame = Frame(data)
    packed = Packed([text(word) for word in listed(missing)])
    metadata = {}
    for column in (x, y):
        values = frame[frame.name(column)]
        packed.add_numbers(values, "number" if values.kind == "label" else values.kind)
        if values.kind in ("date", "time"):
            metadata[KIND_KEY + values.name] = values.kind
    if by is not None:
        packed.add_labels(frame[frame.name(by)])
    request = {
        "do": "smooth",
        "columns": packed.columns,
        "spec": {"metadata": metadata},
        "x": frame.name(x),
        "y": frame.name(y),
        "by": "" if by is None else frame.name(by),
        "span": None if span is None else float(span),
        "degree": None if degree is None else operator.index(degree),
        "level": share(level),
        "real": [float(value) for value in listed(real)],
    }
    return Call(request | running("auto", (), threads, progress), packed.buffers).data_frame(frame.index)
