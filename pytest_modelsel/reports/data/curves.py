"""Fitted curves beside the true ones."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.display.names import distinct
from pytest_modelsel.measures import shape
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.measures.selection import NONLINEAR, SELECTED
from pytest_modelsel.records.detail import Absent, Axis, CheckedFeature, Curves
from pytest_modelsel.reports.data.facts import EARLY, MOST_PANELS, OTHER_CURVES, Noted, has_curves
from pytest_modelsel.shapes import Curve

#: The fitted curves that a panel shows.
SAMPLE = 25

#: Beside true variables, so many noise ones get a panel, if this share of their fits is nonlinear.
_MOST_NOISE, _OFTEN = 3, 0.1

_MOST_RUG = 200
_LONGEST_LABEL = 22

#: By replication, a curve or the slope of a line.
_Fitted = Mapping[int, Curve | float]


def axes(data: Dataset, names: Sequence[str]) -> list[Axis]:
    """These variables, with their true values in one data set."""
    design, truths = data.design, data.design.truths
    levels, position = design.schema.levels, design.schema.position
    labels = distinct(design.variables, _LONGEST_LABEL)
    return [
        Axis(
            name=name,
            label=labels[name],
            truth=truths[name],
            levels=[str(level) for level in levels[name].categories] if name in levels else [],
            is_discrete=not design.truth.is_continuous(name),
            rug=data.true_block[position[name], :_MOST_RUG].tolist(),
        )
        for name in names
    ]


def curve_facts(design: Design, names: Sequence[str] | None = None) -> list[Fact]:
    """The facts that `curves` reads."""
    featured = design.truth.featured
    facts = [SELECTED, NONLINEAR, *([shape.MISSED, shape.curves(featured)] if featured else ())]
    if names is None:
        return [*facts, OTHER_CURVES]
    return facts if set(names) <= set(featured) else [*facts, shape.curves(tuple(names))]


def curves(
    noted: Noted, names: Sequence[str] | None = None, blamed: Collection[str] = ()
) -> list[Curves] | Absent:
    """The curves of these variables; by default, of the blamed and those that tell the most."""
    design = noted.design
    if not has_curves(design):
        return []
    found: dict[Fact, dict[int, object]] = {}
    for fact in curve_facts(design, names):
        values = noted.values(fact)
        if isinstance(values, Absent):
            return values
        found[fact] = values
    fits = _Fits(design, found)
    shown = _most_telling(design, fits, blamed) if names is None else names
    if not shown:
        return []
    panels = (_panel(design, axis, fits) for axis in axes(design.draw(noted.seed), shown))
    return [panel for panel in panels if panel]


class _Fits:
    """The fits that did not fail: their curves, and where they are wrong."""

    def __init__(self, design: Design, found: Mapping[Fact, Mapping[int, object]]) -> None:
        self._design = design
        self._flags = {fact: found.get(fact, {}) for fact in (SELECTED, NONLINEAR, shape.MISSED)}
        self._curves = [values for fact, values in found.items() if fact not in self._flags]
        self._others = found.get(OTHER_CURVES)
        self.numbers = [r for r in found[SELECTED] if r in found[NONLINEAR]]
        every = (name for name, features in design.features.items() for _ in features)
        self._feature_bits: dict[str, list[int]] = {}
        for bit, name in enumerate(every):
            self._feature_bits.setdefault(name, []).append(bit)

    def missing(self, name: str) -> list[set[int]]:
        """For each feature of a variable, the replications that `type2_shape` says miss it."""
        return [self._with(shape.MISSED, bit) for bit in self._feature_bits.get(name, ())]

    def wrong(self, name: str) -> set[int]:
        """The replications that fit noise as nonlinear, or lose a true variable or feature."""
        position = self._design.schema.position[name]
        if name not in self._design.truth.kinds:
            return self._with(NONLINEAR, position)
        return (set(self.numbers) - self._with(SELECTED, position)).union(*self.missing(name))

    def curves(self, name: str) -> tuple[_Fitted, list[int]]:
        """A variable's curves, and the replications among them that are a fair sample."""
        fitted = {
            r: by_name[name]
            for values in self._curves
            for r, by_name in values.items()
            if isinstance(by_name, dict) and name in by_name
        }
        if self._others is None or name in self._feature_bits:
            return fitted, list(fitted)
        early = [r for r in self.numbers if r < EARLY]
        selected = self._with(SELECTED, self._design.schema.position[name])
        fitted |= {r: 0.0 for r in early if r not in selected}
        return fitted, [r for r in early if r in fitted]

    def _with(self, fact: Fact, bit: int) -> set[int]:
        flags = self._flags[fact].items()
        return {r for r, value in flags if isinstance(value, int) and value >> bit & 1}


def _most_telling(design: Design, fits: _Fits, blamed: Collection[str]) -> list[str]:
    """The blamed variables; then true ones and often nonlinear noise, the worst first."""
    truth, levels = design.truth, design.schema.levels

    def has_shape(name: str) -> bool:
        return truth.has_curve(name) and (name in levels or truth.can_bend(name))

    errors = {name: len(fits.wrong(name)) for name in filter(has_shape, design.variables)}
    worst = sorted(errors, key=lambda name: -errors[name])
    true = [name for name in worst if name in truth.kinds]
    least = _OFTEN * len(fits.numbers) if true else 0
    noise = [name for name in worst if name not in truth.kinds and errors[name] > least]
    # Blamed noise that is never nonlinear has no curve to show; the figure of inclusion has it.
    first = [name for name in blamed if name in true or errors.get(name)]
    telling = dict.fromkeys([*first, *true, *(noise[:_MOST_NOISE] if true else noise)])
    shown = set(list(telling)[: max(MOST_PANELS, len(first))])
    return [name for name in design.truths if name in shown]


def _panel(design: Design, axis: Axis, fits: _Fits) -> Curves | None:
    (fitted, fair), wrong = fits.curves(axis.name), fits.wrong(axis.name)
    if not fair:
        return None
    true, step = design.truth.curve(axis.name), 1 if axis.is_discrete else 2
    x, y = true.grid[::step], true.values[::step] - true.values[::step].mean()

    def aligned(r: int) -> Floats:
        """At the true curve's level, and NaN where the model would not predict."""
        curve = fitted[r]
        if isinstance(curve, Curve):
            values: Floats = np.interp(x, curve.grid, curve.values, np.nan, np.nan)
        else:
            values = curve * x
        there = ~np.isnan(values)
        return values + float((y - values)[there].sum() / max(there.sum(), 1))

    sample = fair[:SAMPLE]
    if wrong.isdisjoint(sample):
        sample += sorted(wrong & fitted.keys())[:1]
    features = zip(design.features.get(axis.name, ()), fits.missing(axis.name), strict=True)
    return Curves(
        axis=axis,
        x=x.tolist(),
        true=y.tolist(),
        mean=np.ma.masked_invalid(list(map(aligned, fair))).mean(axis=0).filled(np.nan).tolist(),
        right=[aligned(r).tolist() for r in sample if r not in wrong],
        wrong=[aligned(r).tolist() for r in sample if r in wrong],
        features=[
            CheckedFeature(str(feature), [[*map(float, w)] for w in feature.windows], len(missing))
            for feature, missing in features
        ],
        reps=len(fits.numbers),
        errors=len(wrong),
        averaged=len(fair),
    )
