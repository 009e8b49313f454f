"""Searching seeded data sets for one on which a method lacks an invariance."""

from functools import cache
from typing import Any

import numpy as np

from pytest_modelsel import covariates
from pytest_modelsel.arguments import between, one_of, whole
from pytest_modelsel.designs.design import Design
from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.engine.replication import controlled
from pytest_modelsel.errors import FitError, InputError, MethodError, ModelselError, listing
from pytest_modelsel.fits.method import Method
from pytest_modelsel.properties.answers import Answer, answer
from pytest_modelsel.properties.cases import Case, Sample
from pytest_modelsel.properties.comparing import Comparer, Pair
from pytest_modelsel.properties.failure import failure
from pytest_modelsel.properties.invariances import INVARIANCES, REPEATABLE, Invariance
from pytest_modelsel.properties.shrinking import shrink
from pytest_modelsel.studies.experiment import checked_design
from pytest_modelsel.studies.settings import Settings

#: Iterative solvers at their default tolerances stay below this.
_PRECISION = 0.02

#: Where both fits see the same numbers, even single precision stays below this.
_SAME_NUMBERS = 1e-4


def check(
    method: Any,
    invariance: Invariance | str,
    *,
    family: str | None = None,
    design: Design | None = None,
    seed: int = 0,
    examples: int = 20,
    precision: float | None = None,
    tolerance: float = Settings.tolerance,
) -> None:
    """Fit a method before and after a change that should not matter, and compare the fits.

    Parameters
    ----------
    method : estimator or callable
        Anything that `Study` takes.
    invariance : one of `INVARIANCES`, or its name
    family : {"gaussian", "binomial", "poisson", "cox"}, optional
        The response of the built-in design; Gaussian by default.
    design : Design, optional
        Your own, in place of the built-in one.
    seed : int
    examples : int
        The number of data sets.
    precision : float, optional
        The root mean square gap between predictions that counts as a difference, in standard
        deviations of y or on the link scale. By default 0.02, and 1e-4 for `repeatable`.
    tolerance : float
        As in `Study`: the smallest movement of predictions that counts as selection.

    Raises
    ------
    InvarianceFailure
        An AssertionError, with a shrunken example.
    ModelselError
        If a fit cannot be read, or the fits could be compared on fewer than half of the data.

    Examples
    --------
    >>> check(lambda X, y: X.corrwith(y).abs() > 0.3, "column_scale")
    """
    __tracebackhide__ = True
    known = {each.name: each for each in INVARIANCES}
    invariance = known[one_of("invariance", str(invariance), known)]
    settings = Settings(seed=seed, tolerance=tolerance)
    examples = whole("examples", examples, 1)
    call = _call(
        invariance,
        design,
        family=family,
        examples=examples,
        precision=precision,
        tolerance=tolerance,
        seed=seed,
    )
    if precision is None:
        precision = _SAME_NUMBERS if invariance is REPEATABLE else _PRECISION
    precision = between("precision", precision, 0)
    # Clipping keeps predictions where the training rows determine them.
    reader = Method(method, settings.tolerance, clip=True)
    cases = _cases(invariance, _designs(invariance, family, design), settings.seed, examples)

    with controlled() as control:

        def fit(sample: Sample, other_globals: bool) -> Answer:
            control.renew()
            return answer(reader, sample, other_globals)

        comparer = Comparer(fit, precision)
        if fault := _search(comparer, invariance, cases):
            raise failure(reader.label, shrink(fault, comparer), precision, call)


def _search(comparer: Comparer, invariance: Invariance, cases: list[Case]) -> Pair | None:
    """The first fault. Raises if too few cases could be compared to say that there is none."""
    problems: list[ModelselError] = []
    unsettled: list[Pair] = []
    for case in cases:
        try:
            pair = comparer.pair(invariance, case)
        except FitError:
            raise  # a fit that is misread on one data set cannot be trusted on the others
        except ModelselError as problem:
            problems.append(problem)
            continue
        if pair.kind(comparer.precision) and invariance.changes_data:
            pair = comparer.unrepeatable(pair) or pair
        if comparer.is_fault(pair):
            return pair
        if pair.unsettled:
            unsettled.append(pair)
    # Fits that did not converge are evidence only as long as all of them agree.
    if any(pair.kind(comparer.precision) for pair in unsettled):
        problems += [
            MethodError(
                f"Some fits differ, and the method warned: {pair.unsettled}",
                "Allow the solver more iterations, or give a design= that it can fit.",
            )
            for pair in unsettled
        ]
    if 2 * len(problems) > len(cases):
        first = problems[0]
        raise type(first)(
            f"{invariance} cannot be checked: {len(problems)} of {len(cases)} data sets gave "
            f"nothing to compare.\n{first.cause}",
            first.remedy,
        ) from first.__cause__
    return None


def _call(invariance: Invariance, design: Design | None, **options: object) -> str:
    """The call that gives the same failure again."""
    defaults = check.__kwdefaults__ or {}
    shown = ["method", repr(invariance.name), *["design=design"] * (design is not None)]
    shown += [f"{k}={v!r}" for k, v in options.items() if k == "seed" or v != defaults[k]]
    return f"ms.properties.check({', '.join(shown)})"


def _designs(invariance: Invariance, family: str | None, design: Design | None) -> list[Design]:
    if design is None:
        designs = _built_in(one_of("family", "gaussian" if family is None else family, FAMILIES))
    else:
        designs = [checked_design(design)]
    actual = designs[0].family
    if family not in (None, actual):
        raise InputError(
            f"The design's family is {actual!r}, not {family!r}.",
            f"Leave family out, or give design.replace(family={family!r}).",
        )
    if actual not in invariance.families:
        raise InputError(
            f"{invariance} has no meaning for a {actual} response, which has no units.",
            f"It applies to: {listing(invariance.families)}. For the others, write "
            f"[each for each in ms.properties.INVARIANCES if {actual!r} in each.families].",
        )
    return designs


@cache
def _built_in(family: str) -> list[Design]:
    """Effects of graded strength, so that some variable is always near to being selected."""
    design = Design(
        covariates.normal(5, covariates.ar1(0.5))
        + covariates.uniform(2, 0.5, 4)
        + covariates.binary(1),
        {"x1": 0.7, "x2": -0.35, "x4": 0.25, "x6": np.log, "x8": 0.5},
        family=family,
    )
    # The other families need more rows for their likelihood to have a maximum.
    sizes = (40, 70, 100) if family == "gaussian" else (100, 150)
    return [design.replace(n=n) for n in sizes]


def _cases(invariance: Invariance, designs: list[Design], seed: int, count: int) -> list[Case]:
    rng = np.random.default_rng(seed)
    drawn = (designs[k % len(designs)].draw(seed, k) for k in range(count))
    return [invariance.case(Sample.of(data), rng) for data in drawn]
