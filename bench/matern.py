"""Universal kriging in NumPy: a linear trend, and a Matérn covariance fitted by Vecchia's likelihood."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from .harness import Array

NEIGHBORS = 60
# The likelihood has a term for so many rows, each given its nearest among the rows before it in a random order.
TERMS = 2000
GIVEN = 20
ROUNDS = 2
CHUNK = 256


@dataclass(frozen=True)
class Covariance:
    """Smoothness is 0.5 or 1.5. The logs are each group's 1 / range², and then the nugget over the sill."""

    smoothness: float
    logs: Array
    groups: Array

    def scaled(self, inputs: Array) -> Array:
        return np.asarray(inputs * np.exp(self.logs[self.groups] / 2))

    def among(self, points: Array) -> tuple[Array, Array]:
        """Returns each window's matrix, and its derivative in the squared distance."""
        points = points - points[:, -1:]
        norms = (points**2).sum(axis=2)
        squares = norms[:, :, None] + norms[:, None, :] - 2 * points @ points.transpose(0, 2, 1)
        distance = np.sqrt(np.maximum(squares, 0))
        decay = np.exp(-distance)
        noise = np.exp(self.logs[-1]) * np.eye(points.shape[1])
        if self.smoothness == 0.5:
            return decay + noise, -decay / (2 * np.maximum(distance, 1e-6))
        return (1 + distance) * decay + noise, -decay / 2


def conditioning(points: Array) -> Array:
    """Returns a window for each term, with its own row last. A row sees the first half or more of those before it."""
    rows = np.unique(np.linspace(2 * GIVEN, len(points) - 1, TERMS).astype(int))
    windows = []
    seen = 2 * GIVEN
    while seen < len(points):
        end = seen + seen // 4
        own = rows[(seen <= rows) & (rows < end)]
        windows.append(np.column_stack([KDTree(points[:seen]).query(points[own], GIVEN)[1], own]))
        seen = end
    return np.concatenate(windows)


def innovations(c: Covariance, inputs: Array, values: Array) -> Array:
    """Returns the last row of each window less its kriged value, over its deviation, for each column of values."""
    matrix = c.among(c.scaled(inputs))[0]
    last = np.linalg.solve(matrix, np.eye(GIVEN + 1)[:, -1:])
    return np.asarray((last * values).sum(axis=1) / np.sqrt(last[:, -1]))


def deviance(logs: Array, start: Covariance, inputs: Array, values: Array) -> tuple[float, Array]:
    """Returns mean(ln v) + ln mean(e² / v), for errors e of variance v, and its gradient.

    With w = (-kriging weights, 1) and a = (K⁻¹ values, 0), a change dK gives dv = w'dK w and de = -w'dK a.
    """
    c = Covariance(start.smoothness, logs, start.groups)
    points = c.scaled(inputs)
    matrix, slope = c.among(points)
    solved = np.linalg.solve(matrix[:, :-1, :-1], np.stack([matrix[:, :-1, -1], values[:, :-1]], axis=2))
    w = np.pad(-solved[:, :, 0], ((0, 0), (0, 1)), constant_values=1)
    a = np.pad(solved[:, :, 1], ((0, 0), (0, 1)))
    variance = (w * matrix[:, -1]).sum(axis=1)
    error = (w * values).sum(axis=1)
    sill = np.mean(error**2 / variance)
    by_variance = (1 - error**2 / variance / sill) / variance
    by_error = 2 * error / variance / sill
    other = by_variance[:, None] * w - by_error[:, None] * a
    pairs = w[:, :, None] * other[:, None, :] * slope
    by_input = [(pairs * (column[:, :, None] - column[:, None, :]) ** 2).sum() for column in np.moveaxis(points, 2, 0)]
    gradient = np.append(np.bincount(c.groups, by_input), np.exp(logs[-1]) * (w * other).sum())
    return float(np.log(variance).mean() + np.log(sill)), gradient / len(values)


def fit(
    smoothness: float, inputs: Array, groups: Array, basis: Array, target: Array
) -> tuple[float, Covariance, Array]:
    """Returns the deviance, the covariance and the trend's coefficients. The rows are in a random order."""
    logs = np.r_[np.full(groups.max() + 1, -3.0), -2]
    logs[0] = 3
    c = Covariance(smoothness, logs, groups)
    coefficients = np.linalg.lstsq(basis, target)[0]
    for _ in range(ROUNDS):
        windows = conditioning(c.scaled(inputs))
        arguments = (c, inputs[windows], (target - basis @ coefficients)[windows])
        bounds = [(-20, 20)] * (len(logs) - 1) + [(-14, 5)]
        best = minimize(deviance, c.logs, arguments, "L-BFGS-B", jac=True, bounds=bounds, options={"maxiter": 25})
        c = Covariance(smoothness, best.x, groups)
        # Generalised least squares mends the covariates' slopes. It says little of the level, which stays the mean.
        whitened = innovations(c, inputs[windows], np.column_stack([basis[:, 1:], target])[windows])
        coefficients[1:] = np.linalg.lstsq(whitened[:, :-1], whitened[:, -1], rcond=1e-6)[0]
        coefficients[0] = np.mean(target - basis[:, 1:] @ coefficients[1:])
    return float(best.fun), c, coefficients


def krige(place: Array, covariates: Array, indicators: Array, target: Array, held: Array) -> Array:
    """Predicts the held rows from the others. The place has one range, and each covariate its own."""
    place = (place - place.mean(axis=0)) / np.sqrt(place.var(axis=0).sum() or 1)
    covariates = (covariates - covariates.mean(axis=0)) / covariates.std(axis=0)
    inputs = np.column_stack([place, covariates])
    groups = np.r_[np.zeros(place.shape[1], int), np.arange(covariates.shape[1]) + (place.shape[1] > 0)]
    basis = np.column_stack([np.ones(len(target)), covariates, indicators])
    train = np.random.default_rng(0).permutation(np.flatnonzero(~held))
    fits = [fit(smoothness, inputs[train], groups, basis[train], target[train]) for smoothness in (0.5, 1.5)]
    _, c, coefficients = min(fits, key=lambda each: each[0])
    trend = basis @ coefficients
    points = c.scaled(inputs)
    queries = np.flatnonzero(held)
    nearest = train[KDTree(points[train]).query(points[queries], NEIGHBORS)[1]]
    predicted = trend[queries]
    for first in range(0, len(queries), CHUNK):
        part = slice(first, first + CHUNK)
        matrix = c.among(points[np.column_stack([nearest[part], queries[part]])])[0]
        weights = np.linalg.solve(matrix[:, :-1, :-1], matrix[:, :-1, -1:])[:, :, 0]
        predicted[part] += (weights * (target[nearest[part]] - trend[nearest[part]])).sum(axis=1)
    return np.asarray(predicted)
