"""Writes train.csv, and statsmodels' GLM at its rows in expected.csv. Run it in this folder."""

import numpy as np
import pandas as pd
import statsmodels.api as sm

ROWS = 80

random = np.random.default_rng(1)
train = pd.DataFrame({"a": random.normal(size=ROWS), "b": random.uniform(0, 10, ROWS)}).round(3)
link = 0.9 * train.a - 0.2 * train.b + 0.3
train["n"] = random.integers(1, 400, ROWS)
train["w"] = random.integers(1, 5, ROWS)
train["present"] = random.binomial(1, 1 / (1 + np.exp(-link)))
train["successes"] = random.binomial(train.n, 1 / (1 + np.exp(-link)))
train["count"] = random.poisson(train.n * np.exp(link) / 20)
train["amount"] = (random.gamma(0.5, 2, ROWS) * np.exp(link) / 1000).round(6)
train.to_csv("train.csv", index=False)

design = sm.add_constant(train[["a", "b"]])
binomial = sm.families.Binomial()
poisson = sm.families.Poisson()
# Each model comes with what its fitted values are multiplied by.
models = {
    "present": (sm.GLM(train.present, design, binomial, var_weights=train.w), 1),
    "successes": (sm.GLM(np.c_[train.successes, train.n - train.successes], design, binomial), train.n),
    "count": (sm.GLM(train["count"], design, poisson, exposure=train.n), 1),
    "amount": (sm.GLM(train.amount, design, poisson), 1),
}
expected = pd.DataFrame()
for name, (model, trials) in models.items():
    fit = model.fit(tol=1e-14)
    mean = np.asarray(fit.fittedvalues)
    expected[name] = mean * trials
    expected[f"d_a_{name}"] = fit.params["a"] * model.family.variance(mean) * trials
expected.to_csv("expected.csv", index=False, float_format="%.12g")
