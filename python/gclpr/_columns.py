"""Turns one column of any dtype into numbers or labels, in the units that the command reads."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from ._errors import DataError
from ._native import Array, Json

Kind: TypeAlias = Literal["number", "boolean", "label", "date", "time"]
KINDS: dict[str, Kind] = {"b": "boolean", "i": "number", "u": "number", "f": "number", "m": "number", "M": "date"}
# A number with a sign or a fraction, or a date. Whole numbers in text are often codes.
MEASURED = re.compile(r"\s*(-\d+|-?\d*[.,]\d+|\d+[-/.]\d+[-/.]\d+([ T].*)?)\s*")
DAY = np.timedelta64(1, "D")


def is_gap(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)  # noqa: PLR0124


def kind_of(value: Any) -> Kind:
    if isinstance(value, str | bytes):
        return "label"
    if isinstance(value, bool | np.bool_):
        return "boolean"
    if isinstance(value, datetime.date | np.datetime64):
        return "date"
    return "time" if isinstance(value, datetime.time) else "number"


def days(dates: Array) -> Array:
    """Counts from 1970 in UTC."""
    return np.asarray((dates.astype("datetime64[us]") - np.datetime64(0, "us")) / DAY)


def number(value: Any, kind: Kind) -> float:
    """Reads one value of a column that holds the given kind. Dates and times may be ISO text."""
    if isinstance(value, str) and kind in ("date", "time"):
        value = (datetime.datetime if kind == "date" else datetime.time).fromisoformat(value)
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        return value.timestamp() / 86400
    if isinstance(value, datetime.date | np.datetime64):
        return float(days(np.array(np.datetime64(value))))
    if isinstance(value, datetime.time):
        return value.hour + value.minute / 60 + (value.second + value.microsecond / 1e6) / 3600
    return float(value)


def text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return str(np.format_float_positional(value, trim="-"))
    return value.decode() if isinstance(value, bytes) else str(value)


class Values:
    """A column: a pandas series, or anything that NumPy takes."""

    def __init__(self, name: str, values: Any) -> None:
        self.name = name
        if str(getattr(values, "dtype", "")).startswith("period"):
            values = getattr(values, "dt", values).to_timestamp()
        self.pandas = hasattr(values, "factorize") and hasattr(values, "iloc")
        self.values: Any = values if self.pandas else plain(values)
        if self.values.ndim != 1:
            raise DataError(f"column {name!r} has the shape {self.values.shape}: give one value a row")
        if self.values.dtype.kind == "c":
            raise DataError(f"Complex data not supported, in column {name!r}")

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def coded(self) -> tuple[Array, list[Any]]:
        """The place of each row among the distinct values, or -1 for a gap, and those values."""
        if self.pandas:
            codes, distinct = self.values.factorize()
            return codes, list(distinct)
        if self.values.dtype.kind != "O":
            distinct, codes = np.unique(self.values, return_inverse=True)
            return np.where(self.values != self.values, -1, codes), list(distinct)
        places: dict[Any, int] = {}
        try:
            codes = [-1 if is_gap(value) else places.setdefault(value, len(places)) for value in self.values]
        except TypeError as error:
            raise TypeError(f"column {self.name!r}: each argument must be a string, date or number") from error
        return np.array(codes, int), list(places)

    @cached_property
    def kind(self) -> Kind:
        if self.values.dtype.name == "category":
            return "label"
        if self.values.dtype.kind in KINDS:
            return KINDS[self.values.dtype.kind]
        kinds = {kind_of(value) for value in self.coded[1]}
        if len(kinds) == 1:
            return kinds.pop()
        return "label" if "label" in kinds else "number"

    def empty(self) -> bool:
        return not self.coded[1] if self.kind == "label" else bool(np.isnan(self.numbers(self.kind)).all())

    def mistyped(self) -> bool:
        """Reports whether it is plain text of which most reads as numbers or dates."""
        labels = [] if self.values.dtype.name == "category" else self.coded[1][:100]
        return sum(bool(MEASURED.fullmatch(text(label))) for label in labels) > len(labels) / 2

    def numbers(self, expected: Kind = "number") -> Array:
        """Returns doubles, with NaN for a gap. It refuses a date for a plain number, and the reverse."""
        values, dtype = self.values, self.values.dtype
        if dtype.kind == "M":
            numbers = days(np.asarray(values.dt.tz_convert(None) if getattr(dtype, "tz", None) else values))
        elif dtype.kind == "m":
            numbers = np.asarray(values) / DAY
        elif dtype.kind in KINDS:
            numbers = values.to_numpy(float, na_value=np.nan) if self.pandas else values
        else:
            codes, distinct = self.coded
            try:
                numbers = np.array([*(number(value, expected) for value in distinct), np.nan])[codes]
            except (TypeError, ValueError) as error:
                raise DataError(f"column {self.name!r} must hold {expected}s: {error}") from None
        clash = self.kind not in (expected, "label") and {self.kind, expected} & {"date", "time"}
        if clash and not np.isnan(numbers).all():
            raise DataError(f"column {self.name!r} holds {self.kind}s, and must hold {expected}s")
        return np.ascontiguousarray(numbers, float)


def plain(values: Any) -> Array:
    """Returns an array, with a gap for a masked value. A list that mixes text and numbers keeps both."""
    if isinstance(values, np.ma.MaskedArray):
        numeric = values.dtype.kind in "biuf"
        return np.where(np.ma.getmaskarray(values), np.array(np.nan if numeric else None), values.data)
    array = np.asarray(values)
    return np.array(values, object) if array.dtype.kind == "U" and isinstance(values, list | tuple) else array


@dataclass
class Packed:
    """Columns as a request takes them. The missing words and codes become gaps."""

    missing: Sequence[str] = ()
    columns: list[Json] = field(default_factory=list)
    buffers: list[Array] = field(default_factory=list)

    def add_numbers(self, values: Values, expected: Kind = "number") -> None:
        numbers = values.numbers(expected)
        for word in self.missing:
            try:
                code = float(word)
            except ValueError:
                continue
            numbers = np.where(numbers == code, np.nan, numbers)
        self._add({"name": values.name}, numbers)

    def add_labels(self, values: Values) -> None:
        codes, distinct = values.coded
        levels = ["" if label in self.missing else label for label in map(text, distinct)]
        self._add({"name": values.name, "levels": levels}, np.asarray(codes, np.int32))

    def _add(self, column: Json, buffer: Array) -> None:
        self.columns.append(column | {"buffer": len(self.buffers)})
        self.buffers.append(buffer)
