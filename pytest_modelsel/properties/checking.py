"""The checks that users call."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from pytest_modelsel import usage
from pytest_modelsel.arguments import between, one_of, whole
from pytest_modelsel.designs.design import Design
from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.designs.grid import Grid
from pytest_modelsel.engine.control import controlled
from pytest_modelsel.errors import InputError, ModelselError, listing
from pytest_modelsel.properties.answers import Answer
from pytest_modelsel.properties.changes import NothingToChangeError, Weights
from pytest_modelsel.properties.comparing import Comparer
from pytest_modelsel.properties.failure import failure
from pytest_modelsel.properties.fitting import Fitter
from pytest_modelsel.properties.invariances import AGREES, BY_NAME, BuiltIn, Invariance
from pytest_modelsel.properties.searching import built_in, cases, search
from pytest_modelsel.properties.shrinking import shrink
from pytest_modelsel.properties.weights import refuse_unweighted_steps
from pytest_modelsel.studies.experiment import checked_designs
from pytest_modelsel.studies.settings import Settings

#: Iterative solvers at their default tolerances stay below this.
_PRECISION = 0.02

#: Where both fits see the same numbers, even single precision stays below this.
_SAME_NUMBERS = 1e-4


class _Options(NamedTuple):
    """See `check`. They stand in the order in which a failure prints them."""

    family: str | None
    design: Design | Grid | None
    examples: int
    precision: float | None
    tolerance: float
    bend_tolerance: float | None
    clip: bool
    seed: int


def check(
    method: Any,
    invariance: Invariance | str,
    *,
    family: str | None = None,
    design: Design | Grid | None = None,
    seed: int = 0,
    examples: int = 20,
    precision: float | None = None,
    tolerance: float = Settings.tolerance,
    bend_tolerance: float | None = None,
    clip: bool = True,
) -> None:
    """Fit a method before and after a change that should not matter, and compare the fits.

    Parameters
    ----------
    method : estimator or callable
        Anything that `Study` takes.
    invariance : Invariance or str
        One of `INVARIANCES` or its name, your own, or one of "weights_as_rows", "sparse_input"
        and "hash_seed".
    family : str, optional
        The response of the built-in design; Gaussian by default.
    design : Design or Grid, optional
        Your own, in place of the built-in one.
    seed : int
    examples : int
        The number of data sets; of a grid, for each design. Each costs two fits, unless they
        differ.
    precision : float, optional
        The root mean square gap between predictions that counts as a difference, in standard
        deviations of y or on the link scale. By default 0.02, and 1e-4 for "repeatable" and
        "hash_seed".
    tolerance : float
        As in `Study`: the smallest movement of predictions that counts as selection.
    bend_tolerance : float, optional
        As in `Study`. If it is given, the fits must also agree on which effects are nonlinear.
    clip : bool
        As in `Study`, but true by default. If false, the fits must also extrapolate alike.

    Raises
    ------
    InvarianceFailure
        An AssertionError, with a small example.
    ModelselError
        If the method cannot be asked this invariance, a fit cannot be read, or the fits could be
        compared on fewer than half of the data sets.

    Examples
    --------
    >>> check(lambda X, y: X.corrwith(y).abs() > 0.3, "column_scale", examples=3)
    >>> from sklearn.linear_model import Ridge
    >>> check(Ridge(), "weights_as_rows", examples=3)
    """
    __tracebackhide__ = True
    if not isinstance(invariance, Invariance):
        invariance = BY_NAME[one_of("invariance", invariance, BY_NAME)]
    named = repr(invariance.name) if isinstance(invariance, BuiltIn) else "invariance"
    options = _Options(family, design, examples, precision, tolerance, bend_tolerance, clip, seed)
    _run(method, None, invariance, options, f"check(method, {named}")


def agrees(
    method: Any,
    reference: Any,
    *,
    family: str | None = None,
    design: Design | Grid | None = None,
    seed: int = 0,
    examples: int = 20,
    precision: float | None = None,
    tolerance: float = Settings.tolerance,
    bend_tolerance: float | None = None,
    clip: bool = True,
) -> None:
    """Check that two methods give the same answer on the same data.

    It compares what both offer: the selection, the predictions, the p-values and the intervals,
    or the scores of fits that select nothing. A near-tie is no failure.

    Parameters
    ----------
    method, reference : estimator or callable
        Anything that `Study` takes. A data set on which the reference raises is passed over.
    family, design, seed, examples, tolerance, bend_tolerance, clip
        As in `check`.
    precision : float, optional
        As in `check`, and 0.02 by default. It is also the gap that counts between p-values, and
        between the ends of intervals, as a share of their width.

    Raises
    ------
    InvarianceFailure
        An AssertionError, with a small example.

    Examples
    --------
    >>> from sklearn.linear_model import ElasticNet, Lasso
    >>> agrees(ElasticNet(0.1, l1_ratio=1), Lasso(0.1), examples=3)
    """
    __tracebackhide__ = True
    if reference is None:
        raise InputError("The reference is None.", "Give an estimator or a function f(X, y).")
    options = _Options(family, design, examples, precision, tolerance, bend_tolerance, clip, seed)
    _run(method, reference, AGREES, options, "agrees(method, reference")


def _run(method: Any, reference: Any, invariance: Invariance, options: _Options, call: str) -> None:
    """`call` is how the call that gives the same failure again begins."""
    __tracebackhide__ = True
    usage.current()  # so that a failure is named in the reports
    settings = Settings(
        seed=options.seed,
        tolerance=options.tolerance,
        bend_tolerance=options.bend_tolerance,
        clip=options.clip,
    )
    count, precision = whole("examples", options.examples, 1), options.precision
    if precision is not None:
        precision = between("precision", precision, 0)
    idle: list[NothingToChangeError] = []
    checked = False
    with controlled() as control:
        fitter = Fitter(method, reference, settings, control)
        for source, designs in _designs(invariance, options.family, options.design):
            tried = cases(invariance, designs, settings.seed, count)
            first = next(tried)
            fitter.prepare(first.change)
            usual = _SAME_NUMBERS if first.change.same_numbers else _PRECISION
            comparer = Comparer(fitter, precision or usual)
            try:
                fault = search(comparer, invariance, chain([first], tried))
            except NothingToChangeError as error:
                idle.append(error)
                continue
            except ModelselError as error:
                if isinstance(options.design, Grid):
                    error.remedy += f"\nThis was on {source}."
                raise
            if fault:
                if isinstance(fault.case.change, Weights) and isinstance(fault.second, Answer):
                    refuse_unweighted_steps(method, fault.first, fault.second)
                text = _code(call, source, options)
                raise failure(fitter, shrink(fault, comparer), comparer.precision, text)
            checked = True
    if not checked:
        raise idle[0]


def _code(call: str, design: str, options: _Options) -> str:
    defaults = check.__kwdefaults__ or {}
    shown = [f"design={design}"] if design else []
    for key, value in options._asdict().items():
        if key == "seed" or (key != "design" and value != defaults[key]):
            shown.append(f"{key}={value!r}")
    return f"ms.properties.{call}, {', '.join(shown)})"


def _designs(
    invariance: Invariance, family: str | None, given: object
) -> Iterator[tuple[str, list[Design]]]:
    """Each design's code, and the sizes of it that take turns."""
    if given is None:
        designs = built_in(one_of("family", "gaussian" if family is None else family, FAMILIES))
        _require_family(designs[0], family, invariance)
        yield "", designs
        return
    checked = checked_designs(given)
    if isinstance(checked, Design):
        _require_family(checked, family, invariance)
        yield "design", [checked]
    elif isinstance(checked, Grid):
        for i, design in enumerate(checked):
            _require_family(design, family, invariance)
            yield checked.source(i), [design]
    else:
        raise InputError(
            "ms.worst() searches for the design that breaks a claim, and a check has none.",
            "Give a design or an ms.Grid, or call the check in a test with @given(designs()).",
        )


def _require_family(design: Design, family: str | None, invariance: Invariance) -> None:
    actual = design.family
    if family not in (None, actual):
        raise InputError(
            f"The design's family is {actual!r}, not {family!r}.",
            f"Leave family out, or give design.replace(family={family!r}).",
        )
    if invariance.needs_unit and not design.truth.family.has_unit:
        raise InputError(
            f"{invariance} has no meaning for a {actual} response, which has no units.",
            f"It applies to: {listing(invariance.families)}. For the others, write "
            f"[each for each in ms.properties.INVARIANCES if {actual!r} in each.families].",
        )
