"""Writes gwr.csv, multiscale.csv and figures.json: mgwr's fits to the counties of Georgia.

The committed files are from mgwr 2.2.1. georgia.csv is from Fotheringham, Brunsdon and Charlton (2002),
after the 1990 US census, as distributed with libpysal under the BSD 3-Clause licence.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mgwr.gwr import GWR, MGWR
from mgwr.sel_bw import Sel_BW

FOLDER = Path(__file__).resolve().parent
FEATURES = ["PctFB", "PctBlack", "PctRural"]
TERMS = ["intercept", *FEATURES]


def by_term(results: Any) -> dict[str, Any]:
    groups = {"coef_": results.params, "se_coef_": results.bse, "t_": results.tvalues}
    columns = {prefix + name: values[:, j] for prefix, values in groups.items() for j, name in enumerate(TERMS)}
    return {"fitted": results.predy.ravel(), **columns}


def main() -> None:
    data = pd.read_csv(FOLDER / "georgia.csv")
    places, y, x = data[["X", "Y"]].to_numpy(), data[["PctBach"]].to_numpy(), data[FEATURES].to_numpy()

    neighbors = Sel_BW(places, y, x, n_jobs=1).search()
    plain = GWR(places, y, x, neighbors, n_jobs=1).fit()
    inflation = plain.local_collinearity()[1]
    # mgwr's own condition number is of WX. That of the problem which it solves is of √W·X.
    designs = [np.sqrt(weights)[:, None] * plain.X for weights in plain.W]
    condition = np.array([np.linalg.cond(design / np.linalg.norm(design, axis=0)) for design in designs])
    columns = by_term(plain) | {"r2": plain.localR2.ravel(), "condition": condition}
    columns |= {f"vif_{name}": inflation[:, j] for j, name in enumerate(FEATURES)}
    pd.DataFrame(columns).to_csv(FOLDER / "gwr.csv", index=False, float_format="%.10g")

    y, x = (y - y.mean()) / y.std(), (x - x.mean(axis=0)) / x.std(axis=0)
    search = Sel_BW(places, y, x, multi=True, n_jobs=1)
    windows = search.search(multi_bw_min=[2])
    model = MGWR(places, y, x, search, n_jobs=1)
    # fit stops backfitting early, and exact_fit solves for its limit.
    published, exact = model.fit(), model.exact_fit()
    pd.DataFrame(by_term(exact)).to_csv(FOLDER / "multiscale.csv", index=False, float_format="%.10g")

    figures = {
        "gwr": {"neighbors": [int(neighbors)], "aicc": plain.aicc, "freedom": [plain.ENP], "r2": plain.R2}
        | {"critical": [plain.critical_tval()], "sigma": np.sqrt(plain.sigma2)},
        "multiscale": {"neighbors": [int(k) for k in windows], "aicc": exact.aicc, "published": published.aicc}
        | {"freedom": list(exact.ENP_j), "r2": exact.R2, "critical": list(exact.critical_tval())},
    }
    (FOLDER / "figures.json").write_text(json.dumps(figures, indent=1) + "\n")


if __name__ == "__main__":
    main()
