"""Small designs of the kinds on which faults in selection packages have shown."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pytest_modelsel.arguments import one_of
from pytest_modelsel.designs.columns import binary, normal, uniform
from pytest_modelsel.designs.correlations import ar1
from pytest_modelsel.designs.design import Design
from pytest_modelsel.designs.distribution import Covariates, combine
from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.designs.grid import Grid
from pytest_modelsel.designs.source import call
from pytest_modelsel.errors import DesignError


class _Size(NamedTuple):
    """The rows, and the size of an ordinary effect, with which a family's effects are clear."""

    n: int
    effect: float
    options: Mapping[str, Any]
    #: The options that leave almost no noise, if the family has any.
    quiet: Mapping[str, Any] | None = None
    #: The options that let a few effects show in 100 rows, if the family has any.
    wide: Mapping[str, Any] | None = None


_SIZES = {
    "gaussian": _Size(200, 1.0, {"error_variance": 1}, {"error_variance": 1e-6}, {}),
    "binomial": _Size(1000, 0.8, {}),
    "poisson": _Size(300, 0.35, {"mean_count": 5}, {"mean_count": 10_000}, {}),
    "cox": _Size(500, 0.6, {}, None, {"censoring": 0}),
    "gamma": _Size(300, 0.4, {"dispersion": 0.2}, {"dispersion": 1e-6}, {}),
    "negative_binomial": _Size(500, 0.4, {"mean_count": 5, "dispersion": 0.2}, None, {}),
    "ordinal": _Size(800, 0.8, {}),
    "multinomial": _Size(1000, 0.6, {"classes": 3}),
}


def edge_cases(family: str = "gaussian", *, without: Iterable[str] = ()) -> Grid:
    """A grid of small, named designs that show faults which the usual design hides.

    Every effect is linear, and large enough for a sound method to find. The names are:
    "no effect", "one effect", "nearly all active", "graded effects", "negative effects",
    "two true variables correlated at 0.9", "an effect that shows only after adjustment",
    "almost no noise", "more columns than rows", "unequal scales and means",
    "a rare binary column" and "the true variables last".

    Parameters
    ----------
    family : str
        Only Gaussian, Poisson and gamma responses have "almost no noise". Class labels say too
        little for "more columns than rows".
    without : list of str
        The names of designs to leave out.

    Examples
    --------
    >>> cases = edge_cases(without=["more columns than rows"])
    >>> len(cases), cases["one effect"].active
    (11, ('x4',))
    """
    one_of("family", family, FAMILIES, DesignError)
    names = [without] if isinstance(without, str) else list(without)
    designs = _designs(family)
    every = designs if family == "gaussian" or not names else _designs("gaussian")
    omitted = [one_of("edge case", name, every, DesignError) for name in names]
    kept = {name: design for name, design in designs.items() if name not in omitted}
    return _EdgeCases(kept, family, omitted)


class _EdgeCases(Grid):
    def __init__(self, designs: Mapping[str, Design], family: str, without: list[str]) -> None:
        super().__init__(designs)
        self._family = [] if family == "gaussian" else [family]
        self._without = without

    def __repr__(self) -> str:
        return call("edge_cases", *self._family, without=self._without or None)

    def source(self, i: int) -> str:
        return f'{call("ms.designs.edge_cases", *self._family)}["{self.label(i)}"]'


def _designs(family: str) -> dict[str, Design]:
    size = _SIZES[family]
    by_class = "classes" in size.options

    def design(
        covariates: Covariates, sizes: Mapping[int, float], n: int = size.n, **options: Any
    ) -> Design:
        coefficients = {f"x{j}": round(times * size.effect, 12) for j, times in sizes.items()}
        effects = {name: [b, 0, -b] if by_class else b for name, b in coefficients.items()}
        return Design(covariates, effects, n, family=family, **{**size.options, **options})

    plain, three = normal(10), {1: 1, 2: -1, 3: 1}
    # With a link, a wide spread of the signal would leave many rows without information.
    graded = [12, 6, 2, 1, 0.7, 0.5] if FAMILIES[family].identity_link else [3, 2, 1.2, 0.8, 0.7]
    designs = {
        "no effect": design(plain, {}),
        "one effect": design(plain, {4: 0.7}),
        "nearly all active": design(
            normal(15), {j: (-1) ** j * 0.8 for j in range(1, 16) if j != 5}
        ),
        "graded effects": design(plain, dict(enumerate(graded, start=1))),
        "negative effects": design(plain, {2: -1, 5: -1, 8: -1}),
        "two true variables correlated at 0.9": design(
            normal(2, ar1(0.9)) + normal(8), {1: 1.3, 2: 1.3}
        ),
        "an effect that shows only after adjustment": design(
            normal(2, ar1(0.5)) + normal(8), {1: 1.6, 2: -0.8}
        ),
    }
    if size.quiet is not None:
        designs["almost no noise"] = design(plain, three, **size.quiet)
    if size.wide is not None:
        designs["more columns than rows"] = design(
            normal(150), {10: 1.7, 75: -1.7, 140: 1.7}, 100, **size.wide
        )
    # A softmax has no intercept to take up the means.
    means = [0.0] * 6 if by_class else [5000.0, 0.5, -20.0, 0.0, 1990.0, 0.0]
    deviations = [1000, 0.01, 1, 1000, 10, 0.01]
    unequal = combine(*map(_uniform, means, deviations))
    return designs | {
        "unequal scales and means": design(unequal, {j: 1 / deviations[j - 1] for j in (1, 2, 3)}),
        "a rare binary column": design(binary(1, 0.05) + normal(9), {1: 3.2, 2: 1}),
        "the true variables last": design(plain, {8: 1, 9: -1, 10: 1}),
    }


def _uniform(mean: float, deviation: float) -> Covariates:
    half = round(math.sqrt(3), 2) * deviation
    return uniform(1, round(mean - half, 6), round(mean + half, 6))
