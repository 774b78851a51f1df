"""scikit-learn's base classes, or plain ones where it is not installed."""

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING or find_spec("sklearn") is None:

    class BaseEstimator:
        if TYPE_CHECKING:

            def get_params(self, deep: bool = True) -> dict[str, Any]: ...
            def set_params(self, **params: Any) -> Self: ...
            def __sklearn_tags__(self) -> Any: ...

    class RegressorMixin:
        if TYPE_CHECKING:

            def score(self, X: Any, y: Any, sample_weight: Any = None) -> float: ...

    class ClassifierMixin:
        if TYPE_CHECKING:

            def score(self, X: Any, y: Any, sample_weight: Any = None) -> float: ...

    class NotFittedError(ValueError, AttributeError):
        """The estimator was used before fit."""

    class DataConversionWarning(UserWarning):
        pass

else:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.exceptions import DataConversionWarning, NotFittedError

__all__ = ["BaseEstimator", "ClassifierMixin", "DataConversionWarning", "NotFittedError", "RegressorMixin"]
