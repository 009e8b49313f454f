"""The warning of a search or a fit that did not come to rest."""

from sklearn import exceptions

from pytest_modelsel.errors import ReferenceMethodWarning


class ConvergenceWarning(exceptions.ConvergenceWarning, ReferenceMethodWarning):  # type: ignore[misc]
    """scikit-learn's warning of that name, which a study counts even under ``-W error``."""
