"""Builds the request for a fit from an estimator's settings and its data."""

import csv
import io
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ._columns import Packed, Values, is_gap, text
from ._contexts import Context, listed, separate
from ._errors import DataError, SettingError, warn
from ._frames import WGS84, Frame
from ._native import Json
from ._settings import DECLARED

# The model's metadata, under the keys that the command reads.
KIND_KEY, MISSING_KEY, POINTS_KEY = "table.kind.", "table.missing", "table.points"
CRS_KEY, AXES_KEY = "raster.crs", "raster.axes"
# What only Python needs, as JSON.
OWN_KEY = "python"


def joined(items: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(items)
    return line.getvalue()


@dataclass
class Task:
    """What an estimator makes of y: the targets, what it must remember, and flags that its settings may override."""

    targets: Sequence[Values]
    own: Json
    flags: dict[str, str] = field(default_factory=dict)


class Training:
    """Gives each column of a frame its part in a fit."""

    def __init__(self, frame: Frame, settings: Mapping[str, Any], scratch: Path) -> None:
        self.frame = frame
        self.scratch = scratch
        self.flags: dict[str, str] = {}
        self.context_flags: list[Json] = []
        self.contexts: list[Json] = list(settings["contexts"] or ())
        # The kind and the columns of every context, and every column that a setting names.
        self.declared = [(context["kind"], list(context["columns"])) for context in self.contexts]
        self.named: list[str] = []
        # These are not free to become features.
        self.taken = {name for _, columns in self.declared for name in columns}
        # The columns that became inputs though no setting names them.
        self.inferred: list[str] = []
        self.metadata: dict[str, str] = {}
        self.own: Json = {}
        self.missing = [text(word) for word in listed(settings["missing"])]
        self.real = [float(value) for value in listed(settings["real"])]
        self.features = None if settings["features"] is None else self._names(settings["features"])
        for name, (flag, kind, _) in DECLARED.items():
            if settings[name] is not None and name != "features":
                self._add(flag, kind, settings[name])
        if frame.geometry is not None:
            self._add_place()

    def _names(self, columns: Any) -> list[str]:
        return [self.frame.name(column) for column in listed(columns)]

    def _add(self, flag: str, kind: str, value: Any) -> None:
        if kind == "context":
            for context in separate(value):
                self._add_context(flag, context)
        elif kind == "column":
            self.flags[flag] = self.frame.name(value)
            self.named.append(self.flags[flag])
            if flag != "time":  # it only points to an input
                self.taken.add(self.flags[flag])
        elif kind == "columns":
            self.flags[flag] = joined(self._names(value))
            self.named += self._names(value)
        else:
            self.flags[flag] = ",".join(map(text, listed(value)))

    def _add_context(self, flag: str, context: Context) -> None:
        columns = self._names(context.columns)
        options = [f"{key}={self._option(value)}" for key, value in context.options.items() if value is not None]
        self.context_flags.append({"flag": flag, "items": columns + options})
        self.declared.append((flag, columns))
        self.taken.update(columns)

    def _option(self, value: Any) -> str:
        """Gives a table as a file, which is then read as the command would."""
        if isinstance(value, str | os.PathLike) or np.isscalar(value):
            return text(value)
        table = Frame(value)
        path = self.scratch / f"table-{len(os.listdir(self.scratch)) + 1}.csv"
        names = table.attributes()
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = zip(*(np.asarray(table.columns[name]) for name in names), strict=True)
            csv.writer(file).writerows([names, *(["" if is_gap(cell) else text(cell) for cell in row] for row in rows)])
        return str(path)

    def _add_place(self) -> None:
        """Takes the place from the geometry, unless the geo context has columns of its own."""
        frame = self.frame
        assert frame.geometry is not None
        crs = frame.geometry.crs
        pairs = [(kind, columns) for kind, columns in self.declared if len(columns) == 2]
        absent = [(kind, columns) for kind, columns in pairs if not frame.columns.keys() & set(columns)]
        if absent:
            kind, names = absent[0]
            crs = crs if kind == "numeric" else WGS84
        elif any(kind == "geo" for kind, _ in pairs):
            return
        elif crs is None:
            raise SettingError('the geometry has no CRS: set one, or give geo=("lon", "lat") or numeric=("x", "y")')
        else:
            kind, plain = ("geo", ("lon", "lat")) if crs.is_geographic else ("numeric", ("x", "y"))
            names = [self._column_of(*axis) for axis in zip(frame.points(), plain, strict=True)]
            if not self.taken.issuperset(names):
                self.contexts.append({"kind": kind, "columns": names})
                self.declared.append((kind, names))
                self.taken.update(names)
        frame.columns.update(zip(names, frame.points(crs), strict=True))
        self.metadata[POINTS_KEY] = json.dumps(names)
        self.metadata[AXES_KEY] = ",".join(names).lower()
        self.own["crs"] = None if crs is None else str(crs)
        if str(crs).startswith("EPSG:"):
            self.metadata[CRS_KEY] = str(crs)

    def _column_of(self, coordinates: Any, otherwise: str) -> str:
        """Returns the column that the points were made from, or a new name."""
        for name in self.frame.attributes():
            values = self.frame[name]
            if values.kind == "number" and np.array_equal(values.numbers(), coordinates, equal_nan=True):
                return name
        return self.frame.unused(otherwise)

    def _infer(self, targets: Sequence[Values]) -> list[str]:
        """Makes a category of each other column of text, and returns the rest as features."""
        features = []
        for name in self.frame.attributes():
            if name in self.taken or any(name == target.name for target in targets):
                continue
            values = self.frame[name]
            if len(values) > 0 and values.empty():
                warn(f"column {name!r} has no values, and is left out")
                continue
            self.inferred.append(f"{name} ({'category' if values.kind == 'label' else 'feature'})")
            if values.kind == "label":
                if values.mistyped():
                    warn(f"column {name!r} is text, so it is a category: convert it if it holds numbers or dates")
                self.contexts.append({"kind": "category", "columns": [name]})
                self.taken.add(name)
            else:
                features.append(name)
        return features

    def request(self, targets: Sequence[Values], sample_weight: Any) -> tuple[Json, Packed]:
        features = self._infer(targets) if self.features is None else self.features
        packed = Packed(self.missing)
        for name in dict.fromkeys([*features, *self.named, *sorted(self.taken)]):
            values = self.frame[name]
            if values.kind in ("label", "boolean"):
                packed.add_labels(values)
            if values.kind != "label":
                packed.add_numbers(values, values.kind)
            if values.kind in ("date", "time"):
                self.metadata[KIND_KEY + name] = values.kind
        for values in [*targets, *self._weights(sample_weight)]:
            if len(values) != self.frame.rows:
                raise DataError(f"{values.name!r} has {len(values)} rows, and X has {self.frame.rows}")
            packed.add_numbers(values)
        if self.missing:
            self.metadata[MISSING_KEY] = json.dumps(self.missing)
        self.metadata[OWN_KEY] = json.dumps(self.own)
        spec = {
            "targets": [target.name for target in targets],
            "features": features,
            "contexts": self.contexts,
            "metadata": self.metadata,
        }
        return {"spec": spec, "settings": self.flags, "contexts": self.context_flags, "real": self.real}, packed

    def _weights(self, sample_weight: Any) -> list[Values]:
        if sample_weight is None:
            return []
        if "weights" in self.flags:
            raise SettingError("give weights or sample_weight, not both")
        weights = Values(self.frame.unused("sample_weight"), sample_weight)
        if len(weights) > 0 and not weights.numbers().any():
            raise DataError("every sample_weight is zero")
        self.flags["weights"] = weights.name
        return [weights]
