"""What a user who names only the columns waits for. Each benchmark gives one comparison or more."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.csv

from . import peers, workloads
from .harness import Array, Failure, Record, Run, Settings, alternate, gclpr, scaled
from .ours import grid_command, pick, write_csv
from .speed import MB, PEER_PICKS, runs_of
from .workloads import Columns, Size, Workload

# The baselines answer this many cells.
SAMPLE = 262_144
SMOOTH_ERROR = 0.0045
TIED_ROWS, LABELS = 6000, 5
COLUMNS = ("--target", "y", "--features", "a,b")


def comparison(title: str, ours: Run, other: str, theirs: Run, **judged: float) -> Record:
    """Judged may hold error and other_error, and the limits most_ratio, most_bytes and most_error."""
    return {
        "title": title,
        "seconds": ours.seconds,
        "peak_bytes": ours.peak_bytes,
        "other": other,
        "other_seconds": theirs.seconds,
        "ratio": ours.seconds / theirs.seconds,
        "most_bytes": None,
        **judged,
    }


def root_mean_square(run: Run, truth: Array) -> float:
    """Returns the error of a run's predictions, and fails unless they beat a constant."""
    assert run.values is not None
    error = math.sqrt(np.mean((run.values[0] - truth) ** 2))
    if not error < truth.std():
        raise Failure("the predictions are no better than a constant")
    return error


def fit(data: Path, *flags: str) -> Run:
    done = gclpr("fit", data, *flags, "-o", data.with_suffix(".gclpr"))
    return Run(done.seconds, peak_bytes=done.peak_bytes)


def in_turn(first: Run, second: Run) -> Run:
    return Run(first.seconds + second.seconds, second.values, max(first.peak_bytes or 0, second.peak_bytes or 0))


class Map:
    """A workload's table as CSV, and the cells at which its maps are scored against the truth."""

    def __init__(self, w: Workload, truth: Callable[[Columns], Array], settings: Settings) -> None:
        self.data = write_csv(w.data, settings.scratch / "data")
        self.sample = runs_of(w.count, scaled(SAMPLE, math.sqrt(settings.scale), 16))
        self.picks = pick(w.count, PEER_PICKS)
        self.truth, self.sample_truth = truth(w.at(self.picks)), truth(w.at(self.sample))
        self.fit = partial(fit, self.data, *COLUMNS)
        self.grid = partial(grid_command, self.data.with_suffix(".gclpr"), w.side, self.picks)

    def errors(self, ours: Run, theirs: Run) -> dict[str, float]:
        return {"error": root_mean_square(ours, self.truth), "other_error": root_mean_square(theirs, self.sample_truth)}


def smooth(settings: Settings) -> Record:
    w = workloads.smooth_field(Size(settings.scale, settings.scale))
    job = Map(w, workloads.waves, settings)
    baseline = partial(peers.BASELINE.run, w, job.sample, settings.scratch)
    fitting, grid, bounded, theirs = alternate(
        settings.repeats, job.fit, job.grid, partial(job.grid, "--with", "interval"), baseline
    )
    root_mean_square(bounded, job.truth)
    title, other = "Smooth and noisy: `fit` + `grid`", f"{peers.BASELINE.name()}, 64 neighbours"
    judged = job.errors(grid, theirs) | {"most_ratio": 1, "most_error": SMOOTH_ERROR}
    return {
        "comparisons": [
            comparison(title, in_turn(fitting, grid), other, theirs, fit_seconds=fitting.seconds, **judged),
            comparison("Its `grid --with interval`", bounded, "its `grid`", grid, most_ratio=2),
        ]
    }


def rough(settings: Settings) -> Record:
    w = workloads.rough_field(Size(settings.scale, settings.scale))
    job = Map(w, workloads.terrain, settings)
    baseline = partial(peers.KRIGING.run, w, job.sample, settings.scratch)
    fitting, grid, theirs = alternate(settings.repeats, job.fit, job.grid, baseline)
    title, other = "Rough terrain: `fit` + `grid`", f"{peers.KRIGING.name()}, kriging"
    judged = job.errors(grid, theirs) | {"most_ratio": 0.25, "fit_seconds": fitting.seconds}
    return {"comparisons": [comparison(title, in_turn(fitting, grid), other, theirs, **judged)]}


def tenfold(settings: Settings) -> Record:
    small, large = (workloads.smooth_field(Size(times * settings.scale, 0)) for times in (1, 10))
    files = [write_csv(w.data, settings.scratch / name) for w, name in ((large, "large"), (small, "small"))]
    more, fewer = alternate(settings.repeats, *(partial(fit, file, *COLUMNS) for file in files))
    w = replace(large, side=64)
    cells = np.arange(w.count)
    error = root_mean_square(grid_command(files[0].with_suffix(".gclpr"), w.side, cells), workloads.waves(w.at(cells)))
    title, other = f"`fit` of {large.rows:,} smooth rows", f"{small.rows:,} rows"
    return {"comparisons": [comparison(title, more, other, fewer, error=error, most_ratio=5, most_bytes=1500 * MB)]}


def predict_intervals(data: Path) -> Run:
    answers = data.with_name("answers.csv")
    done = gclpr("predict", data.with_suffix(".gclpr"), data, "--with", "interval", "-o", answers)
    return Run(done.seconds, pyarrow.csv.read_csv(answers)["prediction"].to_numpy()[None], done.peak_bytes)


def ties(settings: Settings) -> Record:
    rows = scaled(TIED_ROWS, settings.scale, 100 * LABELS)
    random = np.random.default_rng(1)
    levels = random.integers(LABELS, size=10 * rows)
    data = {"kind": np.array(list("abcde"))[levels], "y": levels + random.normal(0, 1, len(levels))}
    files = [
        write_csv({name: column[:count] for name, column in data.items()}, settings.scratch / f"rows-{count}")
        for count in (10 * rows, rows)
    ]
    fits = alternate(settings.repeats, *(partial(fit, file, "--target", "y", "--category", "kind") for file in files))
    intervals = alternate(settings.repeats, *(partial(predict_intervals, file) for file in files))
    error, other = root_mean_square(intervals[0], levels), f"{rows:,} rows"
    return {
        "comparisons": [
            comparison(f"`fit` of {10 * rows:,} rows on five labels", fits[0], other, fits[1], most_ratio=10),
            comparison("Its `predict --with interval`", intervals[0], other, intervals[1], error=error, most_ratio=10),
        ]
    }


BENCHMARKS: dict[str, Callable[[Settings], Record]] = {
    "default-smooth": smooth,
    "default-rough": rough,
    "default-tenfold": tenfold,
    "default-ties": ties,
}
