"""Predicts a grid into an xarray Dataset."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._columns import Values
from ._errors import DataError, SettingError
from ._fitted import Fitted
from ._native import Array, Json

# A covariate's dimensions are the grid's axes if they have the axes' names, or else one of these.
USUAL_NAMES = (("x", "lon", "longitude"), ("y", "lat", "latitude"))
DEGREES = ("degrees_east", "degrees_north")


class Grid:
    """Two axes, and every other input as a DataArray on them."""

    def __init__(self, model: Fitted, axes: Sequence[str], along: Sequence[Any], values: Mapping[str, Any]) -> None:
        self.model = model
        self.axes = list(axes)
        if len(self.axes) != 2:
            raise SettingError('give axes=("X", "Y"), the two inputs that run east and north')
        if self.axes[::-1] == model.place:
            raise SettingError(f"axes takes east before north: give axes={tuple(model.place)}")
        for name in [*self.axes, *values]:
            if name not in model.inputs:
                raise SettingError(f"the model has no input {name!r}; its inputs are {', '.join(model.inputs)}")
        if twice := values.keys() & set(self.axes):
            raise SettingError(f"{twice.pop()!r} is an axis: give its values as x or y")
        arrays = {name: self._as_array(name, value) for name, value in values.items()}
        self.coordinates = {axis: coordinates(axis, given, arrays) for axis, given in zip(axes, along, strict=True)}
        self.arrays = {name: self._resampled(name, array) for name, array in arrays.items()}

    def _as_array(self, name: str, value: Any) -> Any:
        import xarray

        if isinstance(value, xarray.DataArray):
            self._check_crs(name, value)
            value = value.squeeze([dim for dim in value.dims if dim == "band" and value.sizes[dim] == 1], drop=True)
            for axis, usual in zip(self.axes, USUAL_NAMES, strict=True):
                found = [dim for dim in value.dims if dim in usual and dim not in self.axes]
                if found and axis not in value.dims:
                    value = value.rename({found[0]: axis})
            if value.ndim >= 2 and not set(self.axes) & set(value.dims):
                raise SettingError(f"{name!r} has the dimensions {value.dims}: rename two to {tuple(self.axes)}")
            return value
        if np.ndim(value) == 1:
            return xarray.DataArray(np.asarray(value), coords={name: np.asarray(value)})
        return xarray.DataArray(value, dims=self.axes[::-1] if np.ndim(value) else ())

    def _check_crs(self, name: str, array: Any) -> None:
        stated = [c.attrs["crs_wkt"] for c in array.coords.values() if "crs_wkt" in c.attrs]
        if stated and self.model.crs and self.axes == self.model.place:
            from pyproj import CRS

            if not CRS(stated[0]).equals(self.model.crs, ignore_axis_order=True):
                raise DataError(f"{name!r} is in {CRS(stated[0]).name}: reproject it to the model's {self.model.crs}")

    def _resampled(self, name: str, array: Any) -> Any:
        """Takes a covariate at the cells: numbers linearly, labels from the nearest, and nothing outside it."""
        for axis, wanted in self.coordinates.items():
            if axis not in array.dims:
                continue
            if axis not in array.coords:
                if array.sizes[axis] != len(wanted):
                    raise DataError(f"{name!r} has {array.sizes[axis]} cells along {axis!r}, not {len(wanted)}")
            elif np.isin(wanted, array[axis]).all():
                array = array.sel({axis: wanted})
            elif self.model.inputs[name]["label"]:
                half = abs(np.diff(array[axis])).max(initial=0) / 2
                array = array.reindex({axis: wanted}, method="nearest", tolerance=half)
            else:
                array = array.interp({axis: wanted})
        return array

    def predict(self, request: Json) -> Any:
        """Predicts one map for each step along the inputs' other dimensions."""
        import xarray

        arrays = dict(zip(self.arrays, xarray.align(*self.arrays.values(), join="exact", copy=False), strict=True))
        steps = {dim: size for array in arrays.values() for dim, size in array.sizes.items() if dim not in self.axes}
        plane = {axis: len(self.coordinates[axis]) for axis in self.axes[::-1]}
        sizes = steps | plane
        variables: dict[str, tuple[list[Any], Array, Json]] = {}
        for step in np.ndindex(*steps.values()):
            columns = [Values(axis, values) for axis, values in self.coordinates.items()]
            for name, array in arrays.items():
                layer = array.variable.isel(dict(zip(steps, step, strict=True)), missing_dims="ignore")
                columns.append(Values(name, (layer.set_dims(plane) if layer.ndim else layer).values.ravel()))
            call = self.model.ask(request | {"x": self.axes[0], "y": self.axes[1]}, self.model.pack(columns))
            for column in call.result["columns"]:
                if column["name"] not in variables:
                    whole = np.empty(tuple(sizes.values()), column["type"])
                    variables[column["name"]] = (list(sizes), whole, attributes(column))
                variables[column["name"]][1][step] = call.read(column).reshape(tuple(plane.values()))
        others = {dim: array[dim].values for array in arrays.values() for dim in steps if dim in array.coords}
        return self._georeferenced(xarray.Dataset(variables, coords=others | self.coordinates))

    def _georeferenced(self, dataset: Any) -> Any:
        """Names the axes and the CRS as NetCDF's conventions and rioxarray expect them."""
        if self.axes != self.model.place:
            return dataset
        for axis, letter, units in zip(self.axes, "XY", DEGREES, strict=True):
            dataset[axis].attrs["axis"] = letter
            if self.model.description["geographic"]:
                dataset[axis].attrs["units"] = units
        if self.model.crs:
            for holder in [dataset, *dataset.data_vars.values()]:
                holder.attrs["crs"] = self.model.crs
        return dataset


def coordinates(axis: str, given: Any, arrays: Mapping[str, Any]) -> Array:
    if given is None:
        given = next((array[axis] for array in arrays.values() if axis in array.coords), None)
    if given is None or np.ndim(given) != 1:
        raise SettingError(f"give the cells' centres along {axis!r} as x or y, or a covariate that has them")
    return np.asarray(given)


def attributes(column: Json) -> Json:
    if "levels" not in column:
        return {}
    return {"flag_values": list(range(len(column["levels"]))), "flag_meanings": " ".join(column["levels"])}
