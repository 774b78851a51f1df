"""The speed workloads: seeded data, and the flags that fit it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from .harness import Array, data_file, scaled

Columns = dict[str, Array]

MILLION = 1_000_000
FEWEST_ROWS = 1000
GEO_KM = 300.0
DENSE_BANDWIDTH = 1.0
ROWS_A_CATEGORY = 100
# At this scale about half of a window lies in the query's own category.
SOFT_CATEGORY_SCALE = 3
# At this scale a window reaches about ten edges, and the features matter as much as the graph.
GRAPH_SCALE = 20
KRIGING_NEIGHBORS = 48


@dataclass(frozen=True)
class Size:
    """Multiples of a workload's stated numbers of rows and of queries."""

    rows: float
    queries: float


@dataclass(frozen=True)
class Kriging:
    """Kriging's settings, as the command takes them."""

    correlation: str
    scale: float
    nugget_share: float


@dataclass(frozen=True)
class Workload:
    """A fit and its queries: a table, or else a north-up grid of a and b on the unit square."""

    data: Columns
    features: list[str]
    degree: int
    neighbors: int = 0
    kernel: str = "tricube"
    flags: str = "--scale 1"
    targets: list[str] = field(default_factory=lambda: ["y"])
    queries: Columns = field(default_factory=dict)
    side: int = 0
    # These are the edges of a graph context, whose flag says {edges} for their file.
    edges: Columns = field(default_factory=dict)
    # With this, the degree, kernel and flags do not count.
    kriging: Kriging | None = None
    # This is what kriging returns to, far from the data.
    mean: float = 0

    @property
    def rows(self) -> int:
        return len(self.data[self.targets[0]])

    @property
    def count(self) -> int:
        """The number of queries."""
        return self.side**2 or len(self.queries[self.features[0]])

    def fit_flags(self) -> list[str]:
        columns = f"--target {','.join(self.targets)} --features {','.join(self.features)}"
        window = f"--neighbors {self.neighbors}" if self.neighbors else f"--bandwidth {DENSE_BANDWIDTH}"
        settings = f"--degree {self.degree} --kernel {self.kernel} {self.flags}"
        if k := self.kriging:
            settings = f"--estimator kriging --correlation {k.correlation} --scale {k.scale} --nugget {k.nugget_share}"
        return f"{columns} {window} {settings} --no-tune".split()

    def at(self, picks: Array) -> Columns:
        """Returns some of the queries."""
        if self.side:
            return {"a": (picks % self.side + 0.5) / self.side, "b": 1 - (picks // self.side + 0.5) / self.side}
        return {name: column[picks] for name, column in self.queries.items()}

    def matrix(self, columns: Columns) -> Array:
        return np.column_stack([columns[name] for name in self.features])


def uniform(names: str, count: int, seed: int) -> Columns:
    random = np.random.default_rng(seed)
    return {name: random.random(count) for name in names}


def surface(columns: Columns, phase: int = 0) -> Array:
    noise = np.random.default_rng(100 + phase).normal(0, 0.1, len(columns["a"]))
    return np.sin(6 * columns["a"] + phase) * np.cos(4 * columns["b"]) + noise


def points(names: str, count: int, size: Size) -> Columns:
    data = uniform(names, scaled(count, size.rows, FEWEST_ROWS), seed=1)
    return data | {"y": surface(data)}


def grid(size: Size, rows: int = MILLION, side: int = 2048) -> Workload:
    return Workload(points("ab", rows, size), ["a", "b"], 2, 64, side=scaled(side, math.sqrt(size.queries)))


def small_grid(size: Size) -> Workload:
    return grid(size, rows=100_000, side=1024)


def kriged_grid(correlation: str, size: Size) -> Workload:
    return replace(grid(size), neighbors=KRIGING_NEIGHBORS, kriging=Kriging(correlation, 0.02, 0.05))


def waves(columns: Columns) -> Array:
    return np.sin(9 * columns["a"]) * np.cos(7 * columns["b"])


def terrain(columns: Columns) -> Array:
    """A fractal surface: eight waves an octave, of 1 to 256 cycles, whose heights go as frequency to the -0.8."""
    random = np.random.default_rng(6)
    heights = np.zeros(len(columns["a"]))
    for cycles in np.geomspace(1, 256, 65):
        angle, phase = random.uniform(0, 2 * np.pi, 2)
        along = np.cos(angle) * columns["a"] + np.sin(angle) * columns["b"]
        heights += cycles**-0.8 * np.sin(2 * np.pi * cycles * along + phase)
    return heights


def observed(w: Workload, truth: Callable[[Columns], Array], deviation: float) -> Workload:
    return replace(w, data=w.data | {"y": truth(w.data) + np.random.default_rng(7).normal(0, deviation, w.rows)})


def smooth_field(size: Size) -> Workload:
    return observed(grid(size), waves, 0.1)


def rough_field(size: Size) -> Workload:
    """The settings are for the baseline alone, and were chosen for its error at full size."""
    w = observed(grid(size), terrain, 0.002)
    return replace(w, neighbors=KRIGING_NEIGHBORS, kriging=Kriging("matern32", 0.05, 4e-6), mean=w.data["y"].mean())


def clusters(size: Size) -> Workload:
    even = grid(size)
    random = np.random.default_rng(2)
    centres = random.random((200, 2))
    a, b = (random.choice(centres, even.rows) + random.normal(0, 0.005, (even.rows, 2))).T.copy()
    return replace(even, data={"a": a, "b": b, "y": surface({"a": a, "b": b})})


def many_targets(size: Size) -> Workload:
    one = grid(size)
    more = {f"y{phase}": surface(one.data, phase) for phase in range(1, 32)}
    return replace(one, data=one.data | more, targets=["y", *more])


def scattered(size: Size) -> Workload:
    def placed(columns: Columns, seed: int) -> Columns:
        place = uniform("xy", len(columns["a"]), seed)
        return columns | {"lon": 10 * place["x"], "lat": 40 + 10 * place["y"]}

    return Workload(
        placed(points("abcd", MILLION, size), seed=2),
        list("abcd"),
        degree=1,
        neighbors=128,
        flags=f"--scale 1 --geo lon,lat,scale={GEO_KM},kernel=gaussian",
        queries=placed(uniform("abcd", scaled(MILLION, size.queries), seed=3), seed=4),
    )


def dense(size: Size) -> Workload:
    queries = uniform("ab", scaled(10_000, size.queries, 16), seed=3)
    return Workload(points("ab", 100_000, size), ["a", "b"], 1, kernel="gaussian", queries=queries)


def gwr(size: Size) -> Workload:
    """California at every row. Past its own size, it is repeated with each copy moved a little."""
    housing = pd.read_csv(data_file("california/housing.csv"))
    rows = np.arange(scaled(len(housing), size.rows, FEWEST_ROWS))
    names = {"a": "MedInc", "b": "AveRooms", "lon": "Longitude", "lat": "Latitude", "y": "MedHouseVal"}
    data = {name: housing[source].to_numpy()[rows % len(housing)] for name, source in names.items()}
    random = np.random.default_rng(2)
    for column in data.values():
        column += random.normal(0, 0.02, len(rows)) * (rows >= len(housing))
    flags = "--scale inf --numeric lon,lat,scale=1 --guard off"
    return Workload(data, ["a", "b"], 1, 100, "bisquare", flags, queries=data)


def no_context(size: Size) -> Workload:
    return replace(grid(size), side=0, queries=uniform("ab", scaled(MILLION, size.queries), seed=3))


def labelled(plain: Workload, column: str, labels: int, flag: str) -> Workload:
    random = np.random.default_rng(4)
    return replace(
        plain,
        data=plain.data | {column: random.integers(labels, size=plain.rows)},
        queries=plain.queries | {column: random.integers(labels, size=plain.count)},
        flags=f"{plain.flags} {flag}",
    )


def categories(size: Size, scale: float = 0) -> Workload:
    plain = no_context(size)
    return labelled(plain, "kind", plain.rows // ROWS_A_CATEGORY, f"--category kind,scale={scale}")


def soft_categories(size: Size) -> Workload:
    return categories(size, SOFT_CATEGORY_SCALE)


def roads(size: Size) -> Workload:
    """A street plan with all its east-west edges and 40% of the others, and names in no order."""
    plain = no_context(size)
    side = math.isqrt(plain.rows)
    random = np.random.default_rng(5)
    nodes = random.permutation(side * side).reshape(side, side)
    kept = random.random((side - 1, side)) < 0.4
    starts = np.concatenate([nodes[:, :-1].ravel(), nodes[:-1][kept]])
    ends = np.concatenate([nodes[:, 1:].ravel(), nodes[1:][kept]])
    order = random.permutation(len(starts))
    edges = {"from": starts[order], "to": ends[order], "km": random.uniform(0.5, 1.5, len(starts))}
    flag = f"--graph node,edges={{edges}},length=km,scale={GRAPH_SCALE}"
    return replace(labelled(plain, "node", side * side, flag), edges=edges)
