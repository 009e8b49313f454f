"""The Type II error in shape: whether fitted curves have the true ones' features."""

from collections.abc import Iterator

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.builtin import builtin
from pytest_modelsel.measures.counting import bits, counted, require_curves
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact, Scorer
from pytest_modelsel.measures.selection import SELECTED
from pytest_modelsel.shapes import Curve, Feature
from pytest_modelsel.shapes.features import missed

_CURVE_BYTES = 2000


def _curves(fit: ReadFit, data: Dataset, *names: str) -> dict[str, Curve]:
    return fit.curves(names)


def curves(names: tuple[str, ...]) -> Fact:
    """The fact of these variables' fitted curves."""
    return Fact(_curves, names, _CURVE_BYTES * len(names))


def _missed(fit: ReadFit, data: Dataset) -> int:
    """One bit for each feature of the design, in order, set if the fit misses it."""
    truth = data.design.truth
    fit.curves(truth.featured)  # all of them in one call of predict
    every = ((name, feature) for name, features in truth.features.items() for feature in features)
    return sum(1 << k for k, (name, feature) in enumerate(every) if not fit.has(name, feature))


def _lacking(fit: ReadFit, data: Dataset, feature: Feature, *names: str) -> tuple[str, ...]:
    """Those of the variables whose fitted curve misses the feature."""
    fit.curves(names)
    return tuple(name for name in names if not fit.has(name, feature))


MISSED = Fact(_missed)


def _stated_features(measure: Measure, design: Design) -> Scorer:
    flags: dict[str, dict[int, Feature]] = {}
    every = [(name, f) for name, features in design.features.items() for f in features]
    for k, (name, feature) in enumerate(every):
        if measure.shape in (None, feature.kind):
            flags.setdefault(name, {})[1 << k] = feature
    kind = f"variables with {'shape' if measure.shape is None else measure.shape} features"
    names = counted(measure, design, kind, flags.__contains__)
    masks = [sum(flags[name]) for name in names]

    def blame(too_high: bool, selected: int, lost: int) -> Iterator[tuple[str, str]]:
        for name in names:
            misses = [feature for bit, feature in flags[name].items() if lost & bit]
            yield from _events(name, too_high, bool(selected & bits(design, [name])), misses)

    return Scorer(
        (SELECTED, MISSED),
        lambda selected, lost: sum(bool(lost & mask) for mask in masks) / len(masks),
        blame,
    )


def _any_feature(measure: Measure, design: Design, feature: Feature) -> Scorer:
    truth = design.truth

    def is_true(name: str) -> bool:
        has_curve = name in truth.kinds and truth.has_curve(name)
        numeric = name not in design.schema.levels
        return has_curve and numeric and not missed([feature], truth.curve(name))

    usual = (name for name in design.active if is_true(name) and truth.can_bend(name))
    kind = f"variables whose true curve has the feature '{feature}'"
    names = counted(measure, design, kind, is_true, usual)

    def blame(too_high: bool, selected: int, lacking: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        for name in names:
            misses = [feature] if name in lacking else []
            yield from _events(name, too_high, bool(selected & bits(design, [name])), misses)

    facts = SELECTED, Fact(_lacking, (feature, *names))
    return Scorer(facts, lambda selected, lacking: len(lacking) / len(names), blame)


def _events(
    name: str, too_high: bool, selected: bool, misses: list[Feature]
) -> list[tuple[str, str]]:
    if not too_high:
        return [] if misses else [(name, "has its features")]
    return [(name, f.miss) for f in misses] if selected else [(name, "not selected")]


@builtin((0, 1), by_feature=True)
def type2_shape(measure: Measure, design: Design) -> Scorer:
    """The share of curves that miss a feature of the true one.

    It is ``|variables whose fitted curve misses a feature| / |variables with features|`` (Binder,
    Sauerbrei and Royston 2011, Table 4). A variable that was not selected misses them all.
    ``.feature(...)`` narrows it to one kind of feature, or to any feature from ``ms.shapes``.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> design = ms.Design(ms.covariates.normal(2), {"x1": lambda x: x**2, "x2": 1})
    >>> def lines(X, y):
    ...     return ms.Fit(predict=lambda X: X["x1"] + X["x2"])
    >>> ms.Study(lines, design, reps=2).estimate(ms.type2_shape).value
    0.5
    """
    require_curves(design)
    if isinstance(measure.shape, Feature):
        return _any_feature(measure, design, measure.shape)
    return _stated_features(measure, design)
