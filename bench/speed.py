"""The main table: gclpr against its peers, and against itself on a simpler job."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import peers, workloads
from .harness import CORES, Array, Record, Run, Settings, alternate, difference, scaled
from .ours import TOLERANCE, Fitted, pick
from .workloads import Size, Workload

MB = 1_000_000
# So many results are compared with a peer's, and with the reference back end's.
PEER_PICKS, REFERENCE_PICKS = 20_000, 8
# A peer's sample of the queries comes in this many unbroken runs at least, which keeps their locality.
RUNS = 128


@dataclass(frozen=True, kw_only=True)
class Timing:
    """A workload, and which of gclpr's faces runs it."""

    title: str
    workload: Callable[[Size], Workload]
    whole_command: bool = False
    most_bytes: int | None = None

    def time(self, fitted: Fitted, picks: Array, tags: str = "", cores: int = CORES) -> Run:
        return (fitted.command if self.whole_command else fitted.library)(picks, tags, cores)

    def describe(self, fitted: Fitted, run: Run) -> Record:
        return {
            "title": self.title,
            "rows": fitted.workload.rows,
            "queries": fitted.workload.count,
            "whole_command": self.whole_command,
            "seconds": run.seconds,
            "peak_bytes": run.peak_bytes,
            "fit_seconds": fitted.fit.seconds,
            "fit_peak_bytes": fitted.fit.peak_bytes,
        }


def runs_of(count: int, wanted: int) -> Array:
    """Returns about so many of the numbers below count, in evenly spread runs."""
    if wanted >= count:
        return np.arange(count)
    length = max(wanted // RUNS, 1)
    runs = wanted // length
    starts = ((np.arange(runs) + np.random.default_rng(0).random(runs) * (1 - wanted / count)) * count / runs).astype(
        int
    )
    return np.unique(starts[:, None] + np.arange(length))


@dataclass(frozen=True, kw_only=True)
class AgainstPeer(Timing):
    """gclpr should be so many times as fast as the peer, which answers a sample of the queries."""

    peer: peers.Peer
    least_ratio: float
    sample: int | None = None

    def __call__(self, settings: Settings) -> Record:
        self.peer.name()  # skips the row at once if the peer is not installed
        fitted = Fitted(self.workload(Size(settings.scale, settings.scale)), settings.scratch)
        w = fitted.workload
        wanted = scaled(self.sample, math.sqrt(settings.scale), 16) if self.sample else w.count
        sample = self.peer.order(w)[runs_of(w.count, wanted)]
        picks = pick(sample, PEER_PICKS)
        ours, theirs = alternate(
            settings.repeats, lambda: self.time(fitted, picks), lambda: self.peer.run(w, sample, settings.scratch)
        )
        assert theirs.values is not None
        rising = np.argsort(sample)
        picked = theirs.values[:, rising[np.searchsorted(sample, picks, sorter=rising)]]
        checked = {"difference": difference(ours.values, picked, TOLERANCE), "checked": len(picks)}
        return self.beside(fitted, ours, theirs, len(sample)) | checked

    def beside(self, fitted: Fitted, ours: Run, theirs: Run, sample: int) -> Record:
        return self.describe(fitted, ours) | {
            "other": self.peer.name(),
            "other_seconds": theirs.seconds,
            "other_queries": sample,
            "ratio": theirs.seconds / ours.seconds,
            "least_ratio": self.least_ratio,
            "most_bytes": self.most_bytes,
        }


@dataclass(frozen=True, kw_only=True)
class AgainstSelf(Timing):
    """gclpr should take at most so many times as long as it does on a simpler workload."""

    simpler: Callable[[Size], Workload] = workloads.no_context
    simpler_title: str = "no context"
    most_ratio: float

    def __call__(self, settings: Settings) -> Record:
        size = Size(settings.scale, settings.scale)
        fitted, simple = Fitted(self.workload(size), settings.scratch), Fitted(self.simpler(size), settings.scratch)
        picks = pick(fitted.workload.count, REFERENCE_PICKS)
        ours, plain = alternate(settings.repeats, lambda: self.time(fitted, picks), lambda: self.time(simple, picks))
        return self.describe(fitted, ours) | {
            "difference": max(fitted.check(picks, ours), simple.check(picks, plain)),
            "checked": len(picks),
            "other": f"gclpr, {self.simpler_title}",
            "other_seconds": plain.seconds,
            "other_queries": simple.workload.count,
            "ratio": ours.seconds / plain.seconds,
            "most_ratio": self.most_ratio,
            "most_bytes": self.most_bytes,
        }


def targets(title: str, whole_command: bool) -> AgainstSelf:
    return AgainstSelf(
        title=title,
        workload=workloads.many_targets,
        whole_command=whole_command,
        simpler=workloads.grid,
        simpler_title="one target",
        most_ratio=5,
    )


def exact(peer: peers.Peer) -> AgainstPeer:
    return AgainstPeer(title="Small grid", workload=workloads.small_grid, peer=peer, least_ratio=1000, sample=2048)


BENCHMARKS: dict[str, AgainstPeer | AgainstSelf] = {
    "grid": AgainstPeer(
        title="Grid, whole command",
        workload=workloads.grid,
        whole_command=True,
        peer=peers.BASELINE,
        least_ratio=6,
        most_bytes=400 * MB,
    ),
    "clusters": AgainstPeer(
        title="Clustered grid, whole command",
        workload=workloads.clusters,
        whole_command=True,
        peer=peers.BASELINE,
        least_ratio=5,
        sample=524_288,
    ),
    "scattered": AgainstPeer(
        title="Scattered", workload=workloads.scattered, peer=peers.BASELINE, least_ratio=2, sample=65_536
    ),
    "dense": AgainstPeer(title="Dense", workload=workloads.dense, peer=peers.STATSMODELS, least_ratio=40, sample=512),
    "gwr": AgainstPeer(title="GWR", workload=workloads.gwr, peer=peers.MGWR, least_ratio=100),
    "locfit": exact(peers.LOCFIT),
    "loess": exact(peers.LOESS),
    "targets": targets("32 targets", whole_command=False),
    "targets-command": targets("32 targets, whole command", whole_command=True),
    "categories": AgainstSelf(title="Categories, scale 0", workload=workloads.categories, most_ratio=3),
    "soft-categories": AgainstSelf(title="Categories, soft scale", workload=workloads.soft_categories, most_ratio=3),
    "graph": AgainstSelf(title="Road graph", workload=workloads.roads, most_ratio=10, most_bytes=2000 * MB),
}
