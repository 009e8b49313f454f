"""Measures of the order in which a method's scores put the variables."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from pytest_modelsel.arguments import whole
from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.builtin import builtin, documented
from pytest_modelsel.measures.counting import Units
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact, Scorer
from pytest_modelsel.measures.validation import outscoring


def _scores(fit: ReadFit, data: Dataset) -> Floats:
    scores = fit.scores
    return np.array([scores[name] for name in data.design.variables], dtype=float)


class _Contest:
    """All of the units that compete, whichever of them the measure names."""

    def __init__(self, measure: Measure, design: Design) -> None:
        units = Units(replace(measure, variables=None), design, "any")
        self.fact = Fact(_scores, size=100 + 8 * len(design.variables))
        self.names = list(units.members)
        self.true, self.noise = units.names(units.true), units.names(units.noise)
        self.named = list(Units(measure, design, "any").members) if measure.variables else []
        members = units.members.values()
        self._columns = np.array([design.schema.position[n] for held in members for n in held])
        self._starts = np.cumsum([0, *map(len, members)])[:-1]

    def scores(self, of_variables: Floats) -> Floats:
        """The score of each unit: for a group, that of its best member."""
        return np.asarray(np.maximum.reduceat(of_variables[self._columns], self._starts))

    def places(self, names: list[str]) -> Indices:
        """Where these units stand among the `scores`."""
        place = {name: k for k, name in enumerate(self.names)}
        return np.array([place[name] for name in names], dtype=np.intp)


@builtin((0, 1), groupable=True)
def auc(measure: Measure, design: Design) -> Scorer:
    """The chance that a true variable outscores a noise variable.

    It is the mean, over all pairs of a true and a noise variable, of 1 if the true one has the
    higher score, 1/2 for a tie, and else 0. Equal scores give 1/2. The names in ``ms.auc["x1"]``
    narrow their own side: x1 meets every variable of the other kind. Forced variables are left
    out.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(scores=[9, 9, 9, 9, 0, 0, 0, 0, 0, 0])
    >>> ms.Study(method, ms.designs.davey(), reps=2).estimate(ms.auc).value  # x5 ties with noise
    0.9
    """
    contest = _Contest(measure, design)
    if not (contest.true and contest.noise):
        raise ClaimError(
            f"{measure} compares true with noise {_units(measure)}, and lacks one of the two "
            f"kinds in {design!r}.",
            "Use a design with both.",
        )
    true_names, noise_names = (
        [name for name in side if name in contest.named] or side
        for side in (contest.true, contest.noise)
    )
    true, noise = contest.places(true_names), contest.places(noise_names)

    def value(of_variables: Floats) -> float:
        scores = contest.scores(of_variables)
        return outscoring(scores[true], scores[noise])

    def blame(too_high: bool, of_variables: Floats) -> Iterator[tuple[str, str]]:
        scores = contest.scores(of_variables)
        if not too_high:
            for k in np.flatnonzero(scores[true] <= scores[noise].max()):
                yield true_names[k], "not above all noise"
            for k in np.flatnonzero(scores[noise] >= scores[true].min()):
                yield noise_names[k], "not below all true ones"

    return Scorer((contest.fact,), value, blame)


def top(k: int | None = None) -> Measure:
    """The share of true variables that are among the best scores.

    It is ``|true & the k best| / |true|``. Variables that tie for the last places share them
    evenly, so equal scores give k / p. ``ms.top(3)["x1"]`` is whether x1 is among the best three.
    Forced variables are left out.

    Parameters
    ----------
    k : int, optional
        By default, the number of true variables.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(scores=[9, 8, 7, 6, 1, 5, 0, 0, 0, 0])
    >>> study = ms.Study(method, ms.designs.davey(), reps=2)
    >>> study.estimate(ms.top()).value, study.estimate(ms.top(6)).value
    (0.8, 1.0)
    """
    k = None if k is None else whole("The k of top()", k, 1, ClaimError)
    return documented(Measure(f"top({k or ''})", partial(_top, k), (0, 1), groupable=True), top)


def _top(given: int | None, measure: Measure, design: Design) -> Scorer:
    contest = _Contest(measure, design)
    names, k, count = contest.named or contest.true, given or len(contest.true), len(contest.names)
    if not names or not k:
        raise ClaimError(
            f"{measure} counts true {_units(measure)}, and {design!r} has none.",
            'Use another design, or give k and a name, as in ms.top(1)["x1"].',
        )
    if k >= count:
        raise ClaimError(
            f"{measure} is always 1, since there are only {count} {_units(measure)} to rank.",
            f"Give a k below {count}, or use a design with more noise variables.",
        )
    places = contest.places(names)

    def shares(of_variables: Floats) -> Floats:
        """How much of one of the k places each of the counted units gets."""
        scores = contest.scores(of_variables)
        last = np.partition(scores, -k)[-k]
        above, tied = scores > last, scores == last
        return np.asarray((above + tied * (k - above.sum()) / tied.sum())[places])

    def blame(too_high: bool, of_variables: Floats) -> Iterator[tuple[str, str]]:
        found = shares(of_variables)
        for j in np.flatnonzero(found > 0 if too_high else found < 1):
            yield names[j], f"{'among' if too_high else 'not among'} the best {k}"

    least, most = max(k - count + len(names), 0) / len(names), min(k / len(names), 1)
    return Scorer(
        (contest.fact,),
        lambda scores: min(max(float(shares(scores).mean()), least), most),  # against rounding
        blame,
        bounds=(least, most),
    )


def _units(measure: Measure) -> str:
    return "groups" if measure.grouped else "variables"
