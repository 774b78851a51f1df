"""The kriging baseline: pykdtree's exact search, then a parallel numba Cholesky for each query.

It computes gclpr's simple kriging about a given mean, for rows that have no weights and no ties.
"""

import math
from collections.abc import Callable
from functools import cache

import numba
import numpy as np
from pykdtree.kdtree import KDTree

from .baseline import BLOCK, CHUNK, LEAF_VALUES, compiled, threaded, z_order
from .harness import Array
from .workloads import Kriging

Kriger = Callable[[Array, Array, Array, Array], None]


@cache
def kriger(features: int, k: int, settings: Kriging, tapered: bool) -> Kriger:
    """Compiles the solves with every size a constant. A row holds the features, then the target."""
    smooth = {"exponential": False, "matern32": True}[settings.correlation]
    rate = math.sqrt(3 if smooth else 1) / settings.scale
    nugget = settings.nugget_share / (1 - settings.nugget_share)

    @compiled
    def correlation(square: float) -> float:
        x = rate * math.sqrt(square)
        return (1 + x) * math.exp(-x) if smooth else math.exp(-x)

    @compiled
    def fill(points: Array, squares: Array, matrix: Array) -> None:
        """The matrix has two more rows: the correlations with the query, and the targets."""
        unexplained = 1 - correlation(squares[k])
        for i in range(k):
            for j in range(i):
                square = 0.0
                for f in range(features):
                    square += (points[f, i] - points[f, j]) ** 2
                matrix[i, j] = correlation(square)
            u = ((squares[i] - squares[0]) / (squares[k] - squares[0])) ** 3 if tapered else 0.0
            matrix[i, i] = 1 + nugget + (nugget + unexplained) * (u / max(1 - u, 1e-100)) ** 2
            matrix[k, i] = correlation(squares[i])
            matrix[k + 1, i] = points[features, i]

    @compiled
    def solve(matrix: Array) -> float:
        for j in range(k):
            for i in range(j, k + 2):
                entry = matrix[i, j]
                for m in range(j):
                    entry -= matrix[i, m] * matrix[j, m]
                matrix[i, j] = 1 / math.sqrt(entry) if i == j else entry * matrix[j, j]
        value = 0.0
        for m in range(k):
            value += matrix[k, m] * matrix[k + 1, m]
        return value

    @threaded
    def krige(rows: Array, near: Array, squares: Array, out: Array) -> None:
        for block in numba.prange((len(out) + BLOCK - 1) // BLOCK):
            points, matrix = np.empty((features + 1, k)), np.empty((k + 2, k))
            for q in range(block * BLOCK, min((block + 1) * BLOCK, len(out))):
                for n in range(k):
                    for f in range(features + 1):
                        points[f, n] = rows[near[q, n], f]
                fill(points, squares[q], matrix)
                out[q] = solve(matrix)

    return krige


class KrigingBaseline:
    """A tree on two or more features. Without the taper, the window is a hard one of k rows, as gstat's is."""

    def __init__(
        self, features: Array, target: Array, mean: float, k: int, settings: Kriging, tapered: bool = True
    ) -> None:
        order = z_order(features)
        self.tree = KDTree(features.take(order, axis=0), leafsize=LEAF_VALUES // features.shape[1])
        self.mean = mean
        self.rows = np.column_stack([features, target - self.mean]).take(order, axis=0)
        self.krige = kriger(features.shape[1], k, settings, tapered)
        self.k = k

    def predict(self, queries: Array) -> Array:
        out = np.empty(len(queries))
        for start in range(0, len(queries), CHUNK):
            squares, near = self.tree.query(queries[start : start + CHUNK], k=self.k + 1, sqr_dists=True)
            self.krige(self.rows, near, squares, out[start : start + CHUNK])
        return out + self.mean
