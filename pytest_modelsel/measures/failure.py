"""Whether the method failed."""

from contextlib import suppress

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import FitError, UnanswerableError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.builtin import builtin
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact, Scorer
from pytest_modelsel.measures.selection import SELECTED
from pytest_modelsel.measures.usual import usual_facts


def _sound(fit: ReadFit, data: Dataset) -> float:
    """0, unless a prediction or a p-value that is not a number raises a MethodError."""
    with suppress(UnanswerableError):  # a fit that cannot be read at all is still an error
        SELECTED.compute(fit, data)
    fit.check_reported()
    for fact in usual_facts(data.design):
        try:
            fact.compute(fit, data, *fact.args)
        except FitError:  # a question that the fit cannot answer is no failure of the method
            continue
    return 0.0


@builtin((0, 1), by_variable=False)
def failures(measure: Measure, design: Design) -> Scorer:
    """Whether the method fails.

    It is 1 if the method raised, or gave NaN where a prediction or a p-value is due. Without a
    claim on it, a failure ends the study. With one, the other measures leave that replication out.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def broken(X, y):
    ...     raise ValueError("singular")
    >>> ms.Study(broken, ms.designs.davey(), reps=2).estimate(ms.failures).value
    1.0
    """
    return Scorer((Fact(_sound),), float, counts_failures=True)
