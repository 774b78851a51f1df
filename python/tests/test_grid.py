"""Grids as xarray Datasets."""

from pathlib import Path

import gclpr
import numpy as np
import pyproj
import pytest
import xarray as xr

XS, YS = np.linspace(-93.68, -93.6, 5), np.linspace(42.05, 42.0, 3)


def test_a_grid_equals_its_cells_as_a_table(model: gclpr.Regressor, tmp_path: Path) -> None:
    cells = model.grid(
        x=XS, y=YS, axes=("lon", "lat"), area=1500, year=1975, kind=["flat", "detached"], with_="interval"
    )
    assert cells.prediction.dims == ("kind", "lat", "lon")
    table = cells.to_dataframe().reset_index().assign(area=1500, year=1975)
    want = model.predict_frame(table, with_="interval")
    np.testing.assert_allclose(table[["prediction", "upper"]], want[["prediction", "upper"]], rtol=1e-5)
    assert cells.attrs["crs"] == "EPSG:4326"
    cells.to_netcdf(tmp_path / "cells.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "cells.nc"), cells)


def test_covariates_are_resampled_and_leave_their_gaps(model: gclpr.Regressor) -> None:
    coarse = xr.DataArray([[1000.0, 1000], [2000, 2000]], coords={"x": [-93.69, -93.61], "y": [41.9, 42.1]})
    cells = model.grid(x=XS, y=YS, area=coarse, year=1975, kind="flat")
    areas = np.tile(np.interp(XS, coarse.x, [1000, 2000], right=np.nan), (3, 1))
    xr.testing.assert_allclose(cells, model.grid(x=XS, y=YS, area=areas, year=1975, kind="flat"))
    assert np.isnan(cells.prediction[:, -1]).all() and np.isfinite(cells.prediction[:, :-1]).all()
    assert cells.status.flag_meanings.split()[int(cells.status[0, -1])] == "missing"


def test_a_covariate_gives_the_cells(model: gclpr.Regressor) -> None:
    kinds = xr.DataArray(np.tile(["flat", "detached", "flat", "flat", "flat"], (3, 1)), coords={"lat": YS, "lon": XS})
    cells = model.grid({"kind": kinds}, area=1500, year=1975)
    plain = model.grid(x=XS, y=YS, area=1500, year=1975, kind="detached")
    xr.testing.assert_allclose(cells.prediction[:, 1], plain.prediction[:, 1])
    assert (cells.prediction[:, 0] < plain.prediction[:, 0] - 10_000).all()


def test_a_grid_of_several_strips() -> None:
    corners = np.random.default_rng(0).uniform(size=(12, 3))
    model = gclpr.Regressor(neighbors=12, ridge=0, guard=np.inf, no_tune=True).fit(corners, corners @ [1, 2, 4])
    xs, ys = np.linspace(0, 1, 1024), np.linspace(0, 1, 520)
    cells = model.grid(x=xs, y=ys, axes=("x0", "x1"), x2=np.outer(ys, xs))
    np.testing.assert_allclose(cells.prediction, xs + 2 * ys[:, None] + 4 * np.outer(ys, xs), atol=1e-3)


def test_max_distance_and_wrong_calls(model: gclpr.Regressor) -> None:
    cells = model.grid(x=[-93.63, -92], y=[42.02], area=1500, year=1975, kind="flat", max_distance=5)
    assert list(np.isnan(cells.prediction[0])) == [False, True]
    with pytest.raises(gclpr.SettingError, match='needs "area"'):
        model.grid(x=XS, y=YS, year=1975, kind="flat")
    with pytest.raises(gclpr.SettingError, match="no input 'aera'"):
        model.grid(x=XS, y=YS, aera=1500)
    with pytest.raises(gclpr.SettingError, match="east before north"):
        model.grid(x=YS, y=XS, axes=("lat", "lon"))
    reference = xr.DataArray(0, attrs={"crs_wkt": pyproj.CRS(26915).to_wkt()})
    with pytest.raises(gclpr.DataError, match="reproject it"):
        model.grid(area=xr.DataArray([[1.0]], dims=("y", "x"), coords={"x": [0], "y": [0], "spatial_ref": reference}))
