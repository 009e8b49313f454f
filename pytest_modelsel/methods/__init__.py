"""Reference methods: scikit-learn estimators to hold other methods against.

Examples
--------
>>> from sklearn.datasets import load_diabetes
>>> from pytest_modelsel.methods import Stepwise
>>> X, y = load_diabetes(return_X_y=True, as_frame=True)
>>> Stepwise().fit(X, y).selected_
['sex', 'bmi', 'bp', 's1', 's2', 's5']
"""

from pytest_modelsel.methods.best_subset import BestSubset, size_curve
from pytest_modelsel.methods.hierarchical import Hierarchical
from pytest_modelsel.methods.mfp import MFP
from pytest_modelsel.methods.shrinkage import Lasso, Ridge
from pytest_modelsel.methods.splines import Splines
from pytest_modelsel.methods.stepwise import Stepwise

__all__ = [
    "MFP",
    "BestSubset",
    "Hierarchical",
    "Lasso",
    "Ridge",
    "Splines",
    "Stepwise",
    "size_curve",
]
