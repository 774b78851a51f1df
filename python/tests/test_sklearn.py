"""The estimators among scikit-learn's tools."""

import pickle

import gclpr
import numpy as np
from helpers import sales
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

EXCEPTIONS = {
    "check_sample_weight_equivalence_on_dense_data": "a weight is a row's precision: a repeated row would fill "
    "more of a window, and would predict its own twin when held out",
}


def test_the_regressor_passes_the_checks() -> None:
    check_estimator(gclpr.Regressor(), expected_failed_checks=EXCEPTIONS)


def test_the_classifier_passes_the_checks() -> None:
    check_estimator(gclpr.Classifier(), expected_failed_checks=EXCEPTIONS)


def test_cross_validation_in_two_processes() -> None:
    frame = sales()
    estimator = gclpr.Regressor(geo=("lon", "lat"))
    assert cross_val_score(estimator, frame.drop(columns="price"), frame.price, cv=2, n_jobs=2).min() > 0.9


def test_a_search_over_a_pipeline() -> None:
    x = np.linspace(0, 6, 90)[np.random.default_rng(0).permutation(90), None]
    pipeline = make_pipeline(StandardScaler(), gclpr.Regressor(no_tune=True))
    search = GridSearchCV(pipeline, {"regressor__neighbors": np.array([55, 8])}, cv=3).fit(x, np.sin(x[:, 0]))
    assert search.best_params_ == {"regressor__neighbors": 8}


def test_clone_and_pickle(model: gclpr.Regressor) -> None:
    new = sales(10, 1)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(new), model.predict(new))
    twin = clone(gclpr.Regressor(cyclic=gclpr.Context("hour", period=24)))
    assert repr(twin) == "Regressor(cyclic=Context('hour', period=24))"


def test_classes_may_be_text_and_more_than_two() -> None:
    frame = sales(240)
    frame["size"] = np.array(["small", "middle", "large"])[np.digitize(frame.area, [1400, 1900])]
    classifier = gclpr.Classifier().fit(frame[["area", "year", "size"]][:180], "size")
    assert list(classifier.classes_) == ["large", "middle", "small"]
    np.testing.assert_allclose(classifier.predict_proba(frame[180:]).sum(axis=1), 1)
    assert classifier.score(frame[180:], frame["size"][180:]) > 0.85
