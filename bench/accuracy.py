"""Held-out errors, from gclpr fit on each split's training rows and gclpr predict on its test rows."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd

from . import datasets as d
from . import trees
from .harness import Record, Settings, gclpr


@dataclass(frozen=True)
class Experiment:
    """One row of the table. Its error is the mean over splits and seeds."""

    data: d.Data
    model: str
    flags: str = ""
    limit: float | None = None
    paper: float | None = None
    seeds: int = 1
    intervals: bool = False

    def __call__(self, settings: Settings) -> Record:
        held = [self.hold_out(*split, seed, settings) for split in self.data.splits() for seed in range(self.seeds)]
        rows = pd.concat(held)
        return {
            "data": self.data.title,
            "model": self.model,
            "flags": self.flags,
            "rmse": float(np.mean([np.sqrt((part.miss**2).mean()) for part in held])),
            "unpredicted": int(rows.prediction.isna().sum()),
            "coverage": coverage(rows) if self.intervals else None,
            "limit": self.limit,
            "paper": self.paper,
            "boosted": trees.best_error(self.data, trees.BOOSTED),
            "forest": trees.best_error(self.data, trees.FOREST),
        }

    def hold_out(self, train: pd.DataFrame, test: pd.DataFrame, seed: int, settings: Settings) -> pd.DataFrame:
        training, queries, model = (settings.scratch / name for name in ("train.csv", "test.csv", "model.gclpr"))
        train.to_csv(training, index=False)
        test.drop(columns=self.data.target).to_csv(queries, index=False)
        gclpr("fit", training, *self.data.flags(self.flags), "--seed", seed, "-o", model)
        done = gclpr("predict", model, queries, *(["--with", "interval"] if self.intervals else []))
        held = pd.read_csv(io.StringIO(done.output)).assign(observed=test[self.data.target].to_numpy())
        return held.assign(miss=self.data.measured(held.prediction) - self.data.measured(held.observed))


def coverage(rows: pd.DataFrame) -> list[float]:
    """Returns the share of rows inside their interval: of all, then of each third by predicted value."""
    inside = rows.observed.between(rows.lower, rows.upper).to_numpy()[np.argsort(rows.prediction.to_numpy())]
    return [float(part.mean()) for part in (inside, *np.array_split(inside, 3))]


PAPER_FORM = "--estimator local --kernel tricube --ridge 0"
HOUSING = f"{PAPER_FORM} --degree 1 --metric manhattan --scale 1.9,2.474,1,1"
HOUSING_FACTOR = f"{HOUSING} {d.HOUSING_GEO},scale=10,kernel=gaussian"
HOUSING_ROBUST = f"{HOUSING_FACTOR} --neighbors 137 --robust density"
# The counts' scales are their standard deviations.
LISTINGS = f"{PAPER_FORM} --metric manhattan --scale 20.5,44.6,33,131.6,1,1,1,1"
SUBWAY = "--graph longitude,latitude,edges={folder}/edges.csv,nodes={folder}/stations.csv"
ROUTES = "--graph iata,edges={folder}/routes.csv"
COUNTIES = "--graph county,edges={folder}/edges.csv"
CALENDAR = "--cyclic hr,period=24 --cyclic weekday,period=7 --category workingday --numeric instant"


def paper(name: str, data: d.Data, form: str, neighbors: int, graph: str) -> dict[str, Experiment]:
    """The paper's form of an experiment on a graph, with k and the graph's scale left to tuning."""
    factor = f"{form} {graph},kernel=exponential"
    return {
        f"{name}-lpr": Experiment(data, f"LPR, k {neighbors}", f"{form} --neighbors {neighbors}"),
        f"{name}-retuned": Experiment(data, "LPR, k retuned", form),
        f"{name}-gclpr": Experiment(data, "GC-LPR", factor),
        f"{name}-grclpr": Experiment(data, "GRC-LPR", f"{factor} --robust density"),
    }


def mixtures(name: str, data: d.Data, limits: list[float | None], seeds: int = 1) -> dict[str, Experiment]:
    models = {"global": "global GAM", "fourier": "Fourier model", "spectral": "mixture", "raw": "mixture, raw gate"}
    return {
        f"{name}-{variant}": Experiment(data, model, f"--estimator regimes --variant {variant}", limit, seeds=seeds)
        for (variant, model), limit in zip(models.items(), limits, strict=True)
    }


def tuned(name: str, data: d.Data, contexts: str, limit: float, intervals: bool = False) -> dict[str, Experiment]:
    """The default and the local estimator, given only the columns."""
    return {
        name: Experiment(data, "default", contexts, limit, intervals=intervals),
        f"{name}-local": Experiment(data, "local", f"{contexts} --estimator local"),
    }


def learned(name: str, data: d.Data, contexts: str) -> dict[str, Experiment]:
    flags = f"{contexts} --estimator local --regimes {','.join(data.inputs)}"
    return {f"{name}-regimes": Experiment(data, "local, regimes context", flags)}


BENCHMARKS: dict[str, Experiment] = {
    "california-lpr": Experiment(d.CALIFORNIA_4, "LPR, k 77", f"{HOUSING} --neighbors 77", 0.535, 0.5332),
    "california-retuned": Experiment(d.CALIFORNIA_4, "LPR, k retuned", HOUSING),
    "california-gclpr": Experiment(d.CALIFORNIA_4, "GC-LPR", f"{HOUSING_FACTOR} --neighbors 127", 0.5152, 0.5152),
    "california-grclpr": Experiment(d.CALIFORNIA_4, "GRC-LPR", HOUSING_ROBUST, 0.51, 0.5045),
    **tuned("california-4", d.CALIFORNIA_4, d.HOUSING_GEO, 0.43, intervals=True),
    "spiked-gclpr": Experiment(d.CALIFORNIA_SPIKED, "GC-LPR", f"{HOUSING_FACTOR} --neighbors 137"),
    "spiked-grclpr": Experiment(d.CALIFORNIA_SPIKED, "GRC-LPR", HOUSING_ROBUST, 0.60),
    **tuned("california-8", d.CALIFORNIA_8, d.HOUSING_GEO, 0.425, intervals=True),
    **learned("california-8", d.CALIFORNIA_8, d.HOUSING_GEO),
    **mixtures("california", d.CALIFORNIA_FOLD, [0.585, 0.57, 0.535, 0.55], seeds=5),
    **paper("new-york", d.all_as_features(d.NEW_YORK), LISTINGS, 20, SUBWAY),
    **tuned("new-york", d.NEW_YORK, f"--geo longitude,latitude --category room_type {SUBWAY}", 0.45),
    **paper("airports", d.AIRPORTS, f"{PAPER_FORM} --degree 1 --metric mahalanobis", 111, ROUTES),
    **tuned("airports", d.AIRPORTS, ROUTES, 0.175),
    **paper("chickenpox", d.CHICKENPOX, f"{PAPER_FORM} --degree 1 --metric manhattan --scale 1", 121, COUNTIES),
    "chickenpox": Experiment(d.CHICKENPOX, "default", COUNTIES, paper=0.8201),
    "chickenpox-local": Experiment(d.CHICKENPOX, "local", f"{COUNTIES} --estimator local", 0.8201, 0.8201),
    **tuned("rainfall", d.RAINFALL, "--geo longitude,latitude", 300),
    **tuned("sic97", d.SIC97, "", 63),
    **tuned("airfoil", d.AIRFOIL, "", 1.45),
    **learned("airfoil", d.AIRFOIL, ""),
    **mixtures("airfoil", d.AIRFOIL_LOG, [4.6, 1.6, 2.85, 4.0], seeds=5),
    **tuned("bike", d.BIKE, CALENDAR, 44),
    **learned("bike", d.BIKE, CALENDAR),
    **mixtures("bike", d.all_as_features(d.BIKE), [None] * 4),
}
