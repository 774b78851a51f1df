"""Writes sklearn-*.csv: scikit-learn's Gaussian process on the first 100 rows, with case weights.

The committed files are from scikit-learn 1.9.1.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

FOLDER = Path(__file__).resolve().parent
# The same settings are in solver/solvertest/kriging_oracles.go.
NUGGET = 0.04
SCALES = {"a": 4.0, "b": 35.0, "c": 0.8}
SMOOTHNESS = {"exponential": 0.5, "matern32": 1.5, "matern52": 2.5}


def main() -> None:
    train = pd.read_csv(FOLDER.parent / "train.csv").head(100)
    queries = pd.read_csv(FOLDER.parent / "queries.csv")
    for name, nu in SMOOTHNESS.items():
        kernel = Matern(length_scale=list(SCALES.values()), nu=nu)
        process = GaussianProcessRegressor(kernel, alpha=NUGGET / train["w"].to_numpy(), optimizer=None)
        process.fit(train[list(SCALES)], train["y"])
        mean, deviation = process.predict(queries[list(SCALES)], return_std=True)
        results = pd.DataFrame({"prediction": mean, "variance": np.square(deviation)})
        results.to_csv(FOLDER / f"sklearn-{name}.csv", index=False)


if __name__ == "__main__":
    main()
