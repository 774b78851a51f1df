"""The grid benchmarks in CuPy or PyTorch: an indexed search, then batched Cholesky in float64.

The points and cells are those of BenchmarkGrid and BenchmarkKriging, so the means of the first block must agree.
`numpy` and `torch-cpu` run the same code without a GPU, to test it.
"""

import argparse
import importlib
import math
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

Array = Any  # of whichever library is in use
Search = Callable[[Array], tuple[Array, Array]]  # queries to distances and rows, nearest first

GUARD = 3.0
KRIGING_SCALE = 0.01
NUGGET = 0.1
LARGEST_BLOCK = 1024
LARGEST_BATCH = 1 << 18
CANNOT_RUN = 77  # the exit status that run.sh does not count as a failure


@dataclass
class Library:
    """An array library, and its way to find neighbours."""

    xp: Any
    upload: Callable[[Array], Array]
    wait: Callable[[], None]
    index: Callable[[Array, int], Search]
    free_bytes: Callable[[], int] = lambda: sys.maxsize


class CellIndex:
    """An exact search over a uniform grid of cells, since PyTorch has no k-d tree."""

    def __init__(self, torch: Any, points: Array, neighbors: int) -> None:
        self.torch = torch
        self.neighbors = neighbors
        # Two cells are about 1.35 windows' radii, which is enough away from the edges.
        self.side = max(1, int(math.sqrt(math.pi * len(points) / neighbors) / 0.675))
        cells = self.cell(points)
        numbers, self.order = torch.sort(cells[:, 1] * self.side + cells[:, 0])
        self.points = points[self.order]
        self.starts = torch.searchsorted(numbers, torch.arange(self.side**2 + 1, device=points.device))

    def cell(self, points: Array) -> Array:
        return (points * self.side).long().clamp(0, self.side - 1)

    def __call__(self, queries: Array, reach: int = 2) -> tuple[Array, Array]:
        torch, cells = self.torch, self.cell(queries)
        # In each nearby row of cells, the candidates are one run of the sorted points.
        lines = cells[:, 1:] + torch.arange(-reach, reach + 1, device=queries.device)
        inside = (lines >= 0) & (lines < self.side)
        lines = lines.clamp(0, self.side - 1) * self.side
        first = self.starts[lines + (cells[:, :1] - reach).clamp(min=0)]
        counts = (self.starts[lines + (cells[:, :1] + reach + 1).clamp(max=self.side)] - first) * inside
        steps = torch.arange(max(int(counts.max()), math.ceil(self.neighbors / (2 * reach + 1))), device=queries.device)
        rows = (first[:, :, None] + steps).clamp(max=len(self.points) - 1).flatten(1)
        squared = (self.points[rows] - queries[:, None]).square().sum(2)
        squared.masked_fill_((steps >= counts[:, :, None]).flatten(1), math.inf)
        squared, nearest = squared.topk(self.neighbors, largest=False)
        distances, rows = squared.sqrt(), self.order[rows.gather(1, nearest)]
        unsure = distances[:, -1] > reach / self.side
        if reach < self.side and unsure.any():
            distances[unsure], rows[unsure] = self(queries[unsure], 2 * reach)
        return distances, rows


def tree_index(module: str) -> Callable[[Array, int], Search]:
    def build(points: Array, neighbors: int) -> Search:
        tree = importlib.import_module(module).KDTree(points)
        return lambda queries: tree.query(queries, k=neighbors)

    return build


def give_up(reason: str) -> NoReturn:
    print(reason)
    sys.exit(CANNOT_RUN)


def load_cupy() -> Library:
    cupy = importlib.import_module("cupy")
    if int(cupy.__version__.split(".")[0]) < 14:
        give_up(f"CuPy {cupy.__version__} has no k-d tree: it needs 14 or newer")
    runtime = cupy.cuda.runtime
    index = tree_index("cupyx.scipy.spatial")
    return Library(cupy, cupy.asarray, runtime.deviceSynchronize, index, lambda: runtime.memGetInfo()[0])


def load_torch(device: str) -> Library:
    torch = importlib.import_module("torch")
    library = Library(
        torch,
        lambda values: torch.as_tensor(values, device=device),
        getattr(torch, device).synchronize,
        lambda points, neighbors: CellIndex(torch, points, neighbors),
    )
    if device == "cuda":
        if not torch.cuda.is_available():
            give_up(f"PyTorch {torch.__version__} cannot use this GPU")
        library.free_bytes = lambda: torch.cuda.mem_get_info()[0]
    return library


def load(name: str) -> Library:
    if name == "numpy":
        return Library(np, np.asarray, lambda: None, tree_index("scipy.spatial"))
    return load_cupy() if name == "cupy" else load_torch("cpu" if name == "torch-cpu" else "cuda")


def fit(xp: Any, offsets: Array, distances: Array, targets: Array) -> Array:
    """Return the guarded tricube fit of degree 2 to each query's neighbours."""
    bandwidths = distances[:, -1:]
    weights = (1 - (distances / bandwidths) ** 3) ** 3
    weights = weights / weights.sum(1)[:, None]
    a, b = offsets[:, :, 0] / bandwidths, offsets[:, :, 1] / bandwidths
    design = xp.stack([xp.ones_like(a), a, b, a * a, a * b, b * b, targets], 1)
    products = (design[:, :-1] * weights[:, None]) @ design.swapaxes(1, 2)
    factor = xp.linalg.cholesky(products[:, :, :-1])
    # Forward substitution on the first unit vector and the right-hand side gives all that is needed.
    unit: list[Array] = []
    side: list[Array] = []
    for i in range(factor.shape[1]):
        unit.append((float(i == 0) - sum(factor[:, i, j] * unit[j] for j in range(i))) / factor[:, i, i])
        side.append((products[:, i, -1] - sum(factor[:, i, j] * side[j] for j in range(i))) / factor[:, i, i])
    outlying = xp.sqrt(sum(z * z for z in unit[1:]) / (len(unit) - 1))
    shrink = GUARD / xp.clip(outlying, GUARD, None)
    return side[0] + shrink * sum(z * s for z, s in zip(unit[1:], side[1:], strict=True))


def matern(xp: Any, distances: Array) -> Array:
    x = distances * (math.sqrt(3) / KRIGING_SCALE)
    return (1 + x) * xp.exp(-x)


def krige(xp: Any, offsets: Array, distances: Array, targets: Array) -> Array:
    """Return tapered simple kriging from each query's neighbours, of which the last only marks the edge."""
    edge, inside = distances[:, -1:], distances[:, :-1]
    a, b = offsets[:, :-1, 0], offsets[:, :-1, 1]
    matrix = matern(xp, xp.hypot(a[:, :, None] - a[:, None], b[:, :, None] - b[:, None]))
    u = ((inside**2 - inside[:, :1] ** 2) / (edge**2 - inside[:, :1] ** 2)) ** 3
    diagonal = list(range(inside.shape[1]))
    matrix[:, diagonal, diagonal] += NUGGET + (NUGGET + 1 - matern(xp, edge)) * (u / (1 - u)) ** 2
    sides = xp.stack([matern(xp, inside), targets[:, :-1]], 2)
    if not hasattr(xp.linalg, "solve_triangular"):  # only PyTorch has it, for a batch
        return (xp.linalg.solve(matrix, sides[:, :, :1])[:, :, 0] * sides[:, :, 1]).sum(1)
    solved = xp.linalg.solve_triangular(xp.linalg.cholesky(matrix), sides, upper=False)
    return (solved[:, :, 0] * solved[:, :, 1]).sum(1)


@dataclass
class Method:
    solve: Callable[[Any, Array, Array, Array], Array]
    neighbors: int
    bytes_per_query: int  # at the peak


METHODS = {"Grid": Method(fit, 64, 32 << 10), "Kriging": Method(krige, 48 + 1, 256 << 10)}


def observations(count: int) -> tuple[Array, Array]:
    z = np.arange(1, 3 * count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    x, y, noise = (((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53).reshape(count, 3).T
    return np.stack([x, y], 1), np.sin(6 * x) * np.cos(4 * y) + noise


def run(library: Library, method: Method, count: int, side: int, seconds: float) -> str:
    xp = library.xp
    points, targets = map(library.upload, observations(count))
    search = library.index(points, method.neighbors)
    centres = library.upload((np.arange(side) + 0.5) / side)
    width = min(side, LARGEST_BLOCK)
    across = side // width
    cells = library.upload(np.arange(width * width))
    size = min(LARGEST_BATCH, library.free_bytes() // method.bytes_per_query)

    def block(number: int) -> Array:
        columns = number % across * width + cells % width
        lines = number // across % across * width + cells // width
        queries = xp.stack([centres[columns], centres[lines]], 1)
        values = []
        for first in range(0, len(queries), size):
            batch = queries[first : first + size]
            distances, rows = search(batch)
            values.append(method.solve(xp, points[rows] - batch[:, None], distances, targets[rows]))
        library.wait()
        return xp.concatenate(values)

    mean = float(block(0).mean())  # this also compiles the library's kernels
    blocks, began = 0, time.perf_counter()
    while blocks == 0 or time.perf_counter() - began < seconds:
        blocks += 1
        block(blocks)
    rate = blocks * len(cells) / (time.perf_counter() - began) / 1e6
    return f"first block: its mean is {mean:.9f}\n{rate:.3f} Mcells/s, with results left on the device"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["cupy", "torch", "numpy", "torch-cpu"])
    parser.add_argument("method", choices=METHODS)
    parser.add_argument("--points", type=int, required=True)
    parser.add_argument("--side", type=int, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    arguments = parser.parse_args()
    print(run(load(arguments.library), METHODS[arguments.method], arguments.points, arguments.side, arguments.seconds))


if __name__ == "__main__":
    main()
