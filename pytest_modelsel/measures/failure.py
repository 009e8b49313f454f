"""Whether the method failed."""

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact, Scorer
from pytest_modelsel.measures.selection import SELECTED
from pytest_modelsel.measures.usual import usual_facts


def _sound(fit: ReadFit, data: Dataset) -> float:
    """0, unless a prediction that is not a number makes this raise a MethodError."""
    SELECTED.compute(fit, data)
    for fact in usual_facts(data.design):
        try:
            fact.compute(fit, data, *fact.args)
        except FitError:  # a question that the fit cannot answer is no failure of the method
            continue
    return 0.0


#: Whether the method raised, or gave predictions that are NaN or infinite.
failures = Measure(
    "failures",
    lambda measure, design: Scorer((Fact(_sound),), float, counts_failures=True),
    (0, 1),
    by_variable=False,
)
