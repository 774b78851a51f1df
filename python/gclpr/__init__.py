"""Predictions and maps from scattered observations, with honest intervals.

>>> model = gclpr.Regressor(geo=("lon", "lat")).fit(frame, "price")
>>> model.predict_frame(new, with_=["interval"])
"""

from importlib.metadata import version

from ._contexts import Context
from ._errors import DataError, Error, ForkError, InternalError, NotFittedError, Notice, SettingError
from ._estimators import Classifier, Regressor, load
from ._model import Report
from ._smooth import smooth

__version__ = version("gclpr")

__all__ = [
    "Classifier",
    "Context",
    "DataError",
    "Error",
    "ForkError",
    "InternalError",
    "NotFittedError",
    "Notice",
    "Regressor",
    "Report",
    "SettingError",
    "load",
    "smooth",
]
