"""Kriging beside our own numba version and gstat, and its share of the FMA peak."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from . import peers, workloads
from .harness import Record, Settings, alternate, difference, go_benchmark, scaled
from .ours import TOLERANCE, Fitted, pick
from .speed import MB, REFERENCE_PICKS, AgainstPeer, runs_of
from .workloads import Size

MOST_BYTES = 500 * MB
# Where the k-th row and the next nearly tie, gstat may take the other. So this share of its cells may differ.
NEAR_TIES = 0.002


@dataclass(frozen=True, kw_only=True)
class AgainstHardWindow(AgainstPeer):
    """The peer has no taper. So it is checked against our baseline with none, and gclpr against its reference."""

    def __call__(self, settings: Settings) -> Record:
        self.peer.name()  # skips the row at once if the peer is not installed
        fitted = Fitted(self.workload(Size(settings.scale, settings.scale)), settings.scratch)
        w = fitted.workload
        sample = runs_of(w.count, scaled(self.sample or w.count, math.sqrt(settings.scale), 16))
        picks = pick(sample, REFERENCE_PICKS)
        ours, theirs = alternate(
            settings.repeats, lambda: self.time(fitted, picks), lambda: self.peer.run(w, sample, settings.scratch)
        )
        untapered = peers.run_kriging(w, sample, settings.scratch, tapered=False)
        assert theirs.values is not None and untapered.values is not None
        alike = np.argsort(np.abs(theirs.values - untapered.values)[0])[: math.floor((1 - NEAR_TIES) * len(sample))]
        worst = difference(theirs.values[:, alike], untapered.values[:, alike], TOLERANCE)
        worst = max(worst, fitted.check(picks, ours))
        return self.beside(fitted, ours, theirs, len(sample)) | {"difference": worst, "checked": len(picks)}


def peak(settings: Settings) -> Record:
    """Reads the engine's own benchmark, which knows how many operations a cell takes."""
    runs = go_benchmark("KrigingPeak", settings.repeats)
    best = min(runs, key=lambda run: run["core-ns/cell"])
    return {
        "table": "peak",
        "nanoseconds": best["core-ns/cell"],
        "gflops": best["cell-GFLOP/s"],
        "cholesky_gflops": max(run["cholesky-GFLOP/s"] for run in runs),
        "peak_gflops": max(run["GFLOP/s"] for run in runs),
    }


BENCHMARKS: dict[str, Callable[[Settings], Record]] = {
    "kriging-numba": AgainstPeer(
        title="Matérn 3/2, whole command",
        workload=partial(workloads.kriged_grid, "matern32"),
        whole_command=True,
        peer=peers.KRIGING,
        least_ratio=8,
        sample=262_144,
        most_bytes=MOST_BYTES,
    ),
    "kriging-gstat": AgainstHardWindow(
        title="Exponential, whole command",
        workload=partial(workloads.kriged_grid, "exponential"),
        whole_command=True,
        peer=peers.GSTAT,
        least_ratio=40,
        sample=32_768,
        most_bytes=MOST_BYTES,
    ),
    "kriging-peak": peak,
}
