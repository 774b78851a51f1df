"""The defaults' test errors on the trial sets, beside the peers' that trialpeers has kept."""

import io
from functools import partial
from statistics import geometric_mean

import numpy as np
import pandas as pd

from .harness import Failure, Record, Settings, gclpr
from .tables import figure, markdown
from .trialpeers import PEERS
from .trialsets import NAMES, TrialSet


def measure(name: str, settings: Settings) -> Record:
    s = TrialSet(name)
    training, queries, model = (settings.scratch / file for file in ("train.csv", "test.csv", "model.gclpr"))
    s.rows[~s.held].to_csv(training, index=False)
    s.rows[s.held].drop(columns=s.target).to_csv(queries, index=False)
    gclpr("fit", training, *s.flags, "-o", model)
    answers = pd.read_csv(io.StringIO(gclpr("predict", model, queries, "--with", "interval").output))
    if answers.prediction.isna().any():
        raise Failure(f"{answers.prediction.isna().sum()} test rows have no prediction")
    observed = s.observed[s.held]
    return {
        "rmse": s.error(answers.prediction.to_numpy()),
        "coverage": float(((answers.lower <= observed) & (observed <= answers.upper)).mean()),
        "rerun": {peer.title: peer.rerun(s) for peer in PEERS},
        "supplied": {peer.title: peer.supplied(s) for peer in PEERS},
    }


BENCHMARKS = {f"trial-{name}": partial(measure, name) for name in NAMES}


def best_peer(r: Record) -> tuple[float, str]:
    """Returns the least error of any peer, in either run, so that a weak rerun cannot flatter gclpr."""
    errors = [(error, title) for run in ("rerun", "supplied") for title, error in r[run].items() if error is not None]
    return min(errors)


def peer_cell(r: Record, title: str) -> str:
    if r["rerun"][title] is None and r["supplied"][title] is not None:
        return f"{figure(r['supplied'][title], 4)}‡"
    return figure(r["rerun"][title], 4)


def row(r: Record) -> list[str]:
    best, title = best_peer(r)
    ours = figure(r["rmse"], 4)
    return [
        f"`{r['name'].removeprefix('trial-')}`",
        f"**{ours}**" if r["rmse"] <= best else ours,
        *(peer_cell(r, peer.title) for peer in PEERS),
        f"{figure(best, 4)} ({title})",
        f"{r['rmse'] / best:.3f}",
        f"{r['coverage']:.1%}",
    ]


def verdict(records: list[Record]) -> str:
    ratios = np.array([r["rmse"] / best_peer(r)[0] for r in records])
    losses = [
        f"`{records[i]['name'].removeprefix('trial-')}` to {best_peer(records[i])[1]} by {ratios[i] - 1:.1%}"
        for i in np.argsort(-ratios)
        if ratios[i] > 1
    ]
    return (
        f"By geometric mean over {len(records)} sets, "
        f"gclpr's error is **{geometric_mean(ratios):.3f}** of the best peer's.\n"
        f"It loses on {len(losses)}{': ' * bool(losses)}{', '.join(losses)}.\n"
    )


def tables(records: list[Record]) -> dict[str, str]:
    header = "|".join(["Set", "gclpr", *(peer.title for peer in PEERS), "Best peer", "Ratio", "Covered"])
    return {"trials": f"{verdict(records)}\n{markdown(header, map(row, records))}" if records else ""}
