"""A model that the library holds."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from ._columns import Packed, Values
from ._frames import WGS84
from ._native import Array, Call, Json
from ._training import CRS_KEY, KIND_KEY, MISSING_KEY, OWN_KEY


class Fitted:
    """Its pickle is its model file."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.description: Json = call.result
        self.spec: Json = self.description["spec"]
        self.metadata: dict[str, str] = self.spec.get("metadata", {})
        self.own: Json = json.loads(self.metadata.get(OWN_KEY, "{}"))
        self.inputs: dict[str, Json] = {each["name"]: each for each in self.description["inputs"]}
        self.place: list[str] = self.description["place"] or []

    @property
    def crs(self) -> str | None:
        """The CRS of the place, if it is known."""
        degrees = WGS84 if self.description["geographic"] else None
        return self.own.get("crs") or self.metadata.get(CRS_KEY) or degrees

    def ask(self, request: Json, packed: Packed | None = None) -> Call:
        packed = packed or Packed()
        return Call(request | {"model": self.call.number, "columns": packed.columns}, packed.buffers)

    def file(self, request: Json) -> Array:
        """Returns the bytes of a model file or a report."""
        call = self.ask(request)
        return call.read(call.result["columns"][0])

    def pack(self, columns: list[Values]) -> Packed:
        """Puts queries in the forms that the model reads."""
        packed = Packed(json.loads(self.metadata.get(MISSING_KEY, "[]")))
        for values in columns:
            forms = self.inputs.get(values.name, {"number": True, "label": False})
            if forms["label"]:
                packed.add_labels(values)
            if forms["number"]:
                kind = self.metadata.get(KIND_KEY + values.name, "")
                packed.add_numbers(values, "date" if kind.startswith("date") else "time" if kind else "number")
        return packed

    def __reduce__(self) -> tuple[Callable[[bytes], "Fitted"], tuple[Any, ...]]:
        return from_bytes, (self.file({"do": "save"}).tobytes(),)


def from_bytes(file: bytes) -> Fitted:
    return Fitted(Call({"do": "load"}, [np.frombuffer(file, np.uint8)]))
