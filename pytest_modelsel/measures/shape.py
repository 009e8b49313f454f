"""The Type II error in shape: whether fitted curves have the true ones' features."""

from collections.abc import Iterator, Mapping

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact, Scorer, counted
from pytest_modelsel.measures.selection import SELECTED, bits
from pytest_modelsel.shapes import Curve, Feature

_CURVE_BYTES = 2000


def _curves(fit: ReadFit, data: Dataset, *names: str) -> dict[str, Curve]:
    return fit.curves(names)


def curves(names: tuple[str, ...]) -> Fact:
    """The fact of these variables' fitted curves."""
    return Fact(_curves, names, _CURVE_BYTES * len(names))


def _missed(fit: ReadFit, data: Dataset) -> int:
    """One bit for each feature of the design, in order, set if the fit misses it."""
    features = data.design.truth.features
    missed, bit = 0, 1
    for name, curve in fit.curves(features).items():
        for feature in features[name]:
            if name not in fit.selected or not feature.holds(curve):
                missed |= bit
            bit <<= 1
    return missed


MISSED = Fact(_missed)


def _stated_features(measure: Measure, design: Design) -> Scorer:
    flags: dict[str, dict[int, Feature]] = {}
    every = [(name, f) for name, features in design.features.items() for f in features]
    for k, (name, feature) in enumerate(every):
        if measure.shape in (None, feature.kind):
            flags.setdefault(name, {})[1 << k] = feature
    kind = f"variables with {'shape' if measure.shape is None else measure.shape} features"
    names = counted(measure.name, measure.variables, design, flags, kind)
    masks = [sum(flags[name]) for name in names]

    def blame(too_high: bool, selected: int, missed: int) -> Iterator[tuple[str, str]]:
        for name in names:
            misses = [feature for bit, feature in flags[name].items() if missed & bit]
            yield from _events(name, too_high, bool(selected & bits(design, [name])), misses)

    return Scorer(
        (SELECTED, MISSED),
        lambda selected, missed: sum(bool(missed & mask) for mask in masks) / len(masks),
        blame,
    )


def _any_feature(measure: Measure, design: Design, feature: Feature) -> Scorer:
    def is_true(name: str) -> bool:
        curve = design.truth.curve(name)
        return (
            name not in design.schema.levels
            and feature.reaches(curve.grid)
            and feature.holds(curve)
        )

    having = list(filter(is_true, design.truth.slopes))
    usual = [name for name in having if design.truth.can_bend(name)]
    kind = f"variables whose true curve has the feature '{feature}'"
    names = counted(measure.name, measure.variables, design, having, kind, usual)
    # The curves of the variables with features of their own are likely to be at hand.
    fact = curves(tuple(design.features) if set(names) <= design.features.keys() else names)

    def misses(name: str, selected: int, fitted: Mapping[str, Curve]) -> bool:
        return not (selected & bits(design, [name]) and feature.holds(fitted[name]))

    def blame(
        too_high: bool, selected: int, fitted: Mapping[str, Curve]
    ) -> Iterator[tuple[str, str]]:
        for name in names:
            missed = [feature] * misses(name, selected, fitted)
            yield from _events(name, too_high, bool(selected & bits(design, [name])), missed)

    return Scorer(
        (SELECTED, fact),
        lambda selected, fitted: sum(misses(name, selected, fitted) for name in names) / len(names),
        blame,
    )


def _events(
    name: str, too_high: bool, selected: bool, misses: list[Feature]
) -> list[tuple[str, str]]:
    if not too_high:
        return [] if misses else [(name, "has its features")]
    return [(name, f.miss) for f in misses] if selected else [(name, "not selected")]


def _type2_shape(measure: Measure, design: Design) -> Scorer:
    if isinstance(measure.shape, Feature):
        return _any_feature(measure, design, measure.shape)
    return _stated_features(measure, design)


#: The share of variables with features whose fitted curve misses at least one (BSR, Table 4).
type2_shape = Measure("type2_shape", _type2_shape, (0, 1), by_feature=True)
