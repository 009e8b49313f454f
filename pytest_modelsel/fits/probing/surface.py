"""A fit's predictions: which function answers which question, and on what scale."""

import math
from collections.abc import Mapping
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats, Mask
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import FitError, ModelselError, UnanswerableError
from pytest_modelsel.fits.probing import predictions as checks
from pytest_modelsel.fits.probing.predictions import ScaleError, predictions
from pytest_modelsel.fits.probing.probe import Probe
from pytest_modelsel.fits.probing.rounding import Sizes
from pytest_modelsel.fits.probing.scales import Scale
from pytest_modelsel.fits.statement import Predictor, Statement

#: A movement within this factor of the tolerance could have been read either way.
_NEAR = 5

_COMPARED_ROWS = 200

_RETURN_A_MODEL = "the fitted model, or ms.Fit(selected=..., predict=...)"


class Settings(NamedTuple):
    """How fits are read. The tolerances are in standard deviations of the error."""

    tolerance: float
    bend_tolerance: float
    clip: bool


class _View(NamedTuple):
    """A function to probe. The link is applied if it `converts`; shapes need a `known` scale."""

    predictor: Predictor
    converts: bool = False
    known: bool = True


class Surface:
    """Predicts and probes on demand, so that a failure spoils only what needs it."""

    def __init__(self, stated: Statement, data: Dataset, method: str, settings: Settings) -> None:
        self._stated, self._data, self._method, self._settings = stated, data, method, settings
        self._schema, self._truth = data.design.schema, data.design.truth
        self._family = self._truth.family
        self._probes: dict[_View, Probe | ModelselError] = {}
        self._may_be_labels = bool(self._family.classes) and not stated.is_probability
        self._may_be_logs = self._family.log_link and self._family.has_mean and not stated.by_user

    def lacks(self, what: str, remedy: str) -> UnanswerableError:
        """The error for a question that the fit cannot answer."""
        return UnanswerableError(
            f"{what}, but {self._method} returned only {self._stated.source}.",
            f"Return {remedy}.",
        )

    def mean_predictor(self) -> Predictor:
        """The function from which the mean of y is found."""
        stated = self._stated
        if predictor := stated.mean or (stated.link if stated.by_user else None):
            return predictor
        if self._family.probabilities:
            raise self.lacks("probabilities", "a model with predict_proba, or ms.Fit(predict=...)")
        raise self.lacks("predictions", _RETURN_A_MODEL)

    def mean(self, block: Floats) -> Floats:
        """The mean of y for a block of covariates."""
        predictor = self.mean_predictor()
        self._refuse_labels(predictor)
        values = predictions(predictor, self._pulled_in(block), self._data)
        if predictor is self._stated.link:
            return self._family.mean(values)
        if not self._stated.by_user:
            self._require_mean(predictor, values)
        return values

    def link(self, block: Floats) -> Floats:
        """The design's link scale for a block of covariates."""
        view = self._units_view
        self._refuse_labels(view.predictor)
        values = predictions(view.predictor, self._pulled_in(block), self._data)
        if view.predictor is self._stated.margin:
            return values + self._margin_offset
        if not view.converts:
            return values
        self._require_mean(view.predictor, values)
        if values.ndim > 1:
            return checks.link_of_outputs(values, self._data)
        scale = self._scale(view)
        return scale.drawn(scale(values))

    def ranking(self, block: Floats) -> Floats:
        """Anything that rises with the mean of y, or with the hazard."""
        stated = self._stated
        predictor = stated.mean or stated.link or stated.margin
        if not predictor and stated.output and stated.is_risk:
            predictor = stated.output
            if not checks.rises_with_hazard(predictor, self._data):
                raise UnanswerableError(
                    f"a risk score, and {predictor.name} seems to be a time, which falls with it.",
                    "Return ms.Fit(linear_predictor=lambda X: -model.predict(X)).",
                )
        if not predictor:
            raise self.lacks("predictions", _RETURN_A_MODEL)
        self._refuse_labels(predictor)
        return predictions(predictor, self._pulled_in(block), self._data)

    def used(self) -> Mask:
        """Which columns move the predictions, on any scale."""
        try:
            probe = self._probe(self._shapes_view)
        except ScaleError:
            stated = self._stated
            predictor = stated.link or stated.margin or stated.mean or stated.output
            if self._family.outputs == 1:
                predictor = stated.mean or predictor
            assert predictor is not None
            probe = self._probe(_View(predictor, known=False))
        return (probe.where_missing or probe).used

    @cached_property
    def shapes(self) -> Probe:
        """A probe that shows the shape of each curve: on the link scale, or on a margin."""
        return self._with_shapes(self._shapes_view)

    @cached_property
    def units(self) -> Probe:
        """A probe whose curves are on the design's link scale, for measures with units."""
        self._require_one_output()
        return self._with_shapes(self._units_view)

    @property
    def pairs(self) -> Probe:
        """A probe that shows interactions; with several outputs, those in any one of them."""
        if self._family.outputs == 1:
            return self.shapes
        if self._stated.margin:
            return self._probe(_View(self._stated.margin, known=False))
        return self._probe(self._units_view._replace(known=False))

    def effects(
        self, probe: Probe, points: Mapping[str, Floats], pull_in: bool = False
    ) -> dict[str, Floats]:
        """Each variable's probed effect at its points; `pull_in` applies ``clip=True`` to them."""
        position = self._schema.position
        wanted = {position[name]: x for name, x in points.items()}
        if pull_in and self._settings.clip:
            wanted = {j: checks.clipped_column(j, x, self._data) for j, x in wanted.items()}
        found = probe.effects(wanted)
        return {name: found[position[name]] for name in points}

    def has_design_units(self) -> bool:
        """Whether the model's own parameters are on the design's link scale."""
        stated = self._stated
        if stated.by_user or stated.link:
            return True
        if stated.margin:
            return not math.isnan(self._margin_offset)
        return self._family.identity_link and not stated.output

    def describe(self) -> str:
        """Where the curves come from."""
        view, family = self._shapes_view, self._family
        name = view.predictor.name
        source = f"{family.link_name} of {name}" if view.converts else name
        scale = "the scale of y" if family.identity_link else "the link scale"
        if view.predictor is self._stated.margin and not self.has_design_units():
            scale = "a scale of its own"
        form = "additive" if self.shapes.additive else "not additive: partial dependence"
        return f"{source}, on {scale}; {form}"

    def remarks(self) -> list[str]:
        """What a reader should know about the probing that has been done."""
        remarks = []
        for view, probe in self._probes.items():
            if isinstance(probe, ModelselError):
                continue
            if view.known and not probe.additive:
                remarks.append("the model is not additive, so its curves are partial dependence")
            if probe.scale.censored and probe.curved.any():
                remarks.append("predicted means reach their bounds, so curves are clipped there")
            near = (probe.movement > probe.threshold / _NEAR) & (
                probe.movement < probe.threshold * _NEAR
            )
            if self._stated.selected is None and np.count_nonzero(near):
                remarks.append(
                    "a variable moved the predictions by about "
                    f"tolerance={self._settings.tolerance:g}, so whether it counts as selected "
                    "depends on that setting"
                )
        return list(dict.fromkeys(remarks))

    @cached_property
    def _rows(self) -> Floats:
        return checks.completed(self._data.block)

    @cached_property
    def _units_view(self) -> _View:
        stated, family = self._stated, self._family
        if stated.link:
            return _View(stated.link)
        if stated.mean and family.identity_link:
            return _View(stated.mean)
        if stated.margin and not math.isnan(self._margin_offset):
            return _View(stated.margin)
        # The expected number of an ordered class depends on the model's own thresholds too.
        if stated.mean and family.has_link and (family.probabilities or not family.classes):
            return _View(stated.mean, converts=True)
        if not (other := stated.mean or stated.margin or stated.output):
            raise self.lacks("predictions", _RETURN_A_MODEL)
        if not family.has_link:
            raise ScaleError("the link scale, and the family has none.", "Give ms.Family a link=.")
        remedy = "Return ms.Fit(predict=...) with the mean of y, or ms.Fit(linear_predictor=...)."
        if family.has_ordered_classes:
            remedy = "Return a model with predict_proba, or ms.Fit(linear_predictor=...)."
        elif family.survival:
            remedy = (
                "Say what it is: return ms.Fit(linear_predictor=model.predict) if it is a log "
                "hazard, or ms.Fit(linear_predictor=lambda X: np.log(model.predict(X))) if it is "
                "a hazard ratio."
            )
        raise ScaleError(f"the link scale, and the scale of {other.name} is unknown.", remedy)

    @cached_property
    def _shapes_view(self) -> _View:
        self._require_one_output()
        stated = self._stated
        if not stated.margin or stated.link or not self._family.classes:
            return self._units_view
        # A probit or a support vector machine is straight on its own margin. Least squares on
        # classes has a margin too, but that is the mean itself.
        if stated.mean and not stated.is_probability and np.array_equal(*self._both_scales):
            return self._units_view
        return _View(stated.margin)

    @cached_property
    def _both_scales(self) -> tuple[Floats, Floats]:
        """The margin and the mean of the first training rows."""
        margin, mean = self._stated.margin, self._stated.mean
        assert margin is not None
        assert mean is not None
        rows = self._rows[:, :_COMPARED_ROWS]
        on_margin = predictions(margin, rows.copy(), self._data)
        return on_margin, predictions(mean, rows.copy(), self._data)

    @cached_property
    def _margin_offset(self) -> float:
        """The constant that makes the margin the link of the mean; NaN if there is none."""
        family = self._family
        if not (self._stated.mean and family.has_link and family.outputs == 1):
            return math.nan
        margin, mean = self._both_scales
        with np.errstate(all="ignore"):
            gaps = family.link(mean) - margin
            # A mean that is close to a bound has lost the digits that would show its link.
            clear = np.isfinite(gaps) & (np.abs(gaps + margin) < 10 if family.classes else True)
            offset = float(np.median(gaps[clear])) if clear.any() else 0.0
            room = 1e-6 * (np.abs(mean).max() if family.identity_link else 1)
            agree = np.allclose(family.mean(margin + offset), mean, 1e-5, room)
        return offset if agree else math.nan

    def _require_one_output(self) -> None:
        if self._family.outputs > 1:
            raise ScaleError(
                f"one curve for each variable, and y has {self._family.outputs} outputs.",
                "Use measures of selection or of prediction.",
            )

    def _with_shapes(self, view: _View) -> Probe:
        probe = self._probe(view)
        if probe.shapeless:
            raise probe.shapeless
        return probe

    def _scale(self, view: _View) -> Scale:
        return Scale(self._family if view.converts and view.known else None, self._data.design.n)

    def _predict(self, view: _View, block: Floats) -> Floats:
        predictor, stated = view.predictor, self._stated
        if not view.known and (self._family.outputs > 1 or predictor is stated.output):
            self._refuse_labels(predictor)
            return checks.combined(predictor, block, self._data, linked=view.converts)
        values = predictions(predictor, block, self._data)
        # A probe's first call starts with the training rows.
        self._refuse_labels(predictor, values[: self._data.design.n])
        if view.converts:
            self._require_mean(predictor, values, first=True)
            return values.clip(max=self._family.mean_range[1])
        return values

    def _probe(self, view: _View) -> Probe:
        if view not in self._probes:
            try:
                self._probes[view] = self._new_probe(view)
            except ModelselError as error:
                self._probes[view] = error
        probe = self._probes[view]
        if isinstance(probe, ModelselError):
            raise probe
        return probe

    def _new_probe(self, view: _View) -> Probe:
        truth, schema = self._truth, self._schema

        def grids() -> dict[int, Floats]:
            names = truth.features if view.known else ()
            return {schema.position[name]: truth.grid(name) for name in names}

        try:
            return Probe(
                partial(self._predict, view),
                self._scale(view),
                self._rows,
                self._data.block,
                self._sizes(view),
                grids,
                lambda j: truth.is_continuous(schema.names[j]),
            )
        except FitError:
            self._predict(view, self._rows.copy())  # a fault in the training rows is plainer
            raise

    def _sizes(self, view: _View) -> Sizes:
        family, unit, spread = self._family, 1.0, 1.0
        if view.predictor is not self._stated.output and (
            family.identity_link or not (family.has_link or view.predictor is self._stated.link)
        ):
            y = self._data.response
            centred = y - y.sum(axis=-1, keepdims=True) / y.shape[-1]
            spread = math.sqrt(np.vdot(centred, centred) / centred.size) or 1.0
            error = self._truth.link_unit if family.identity_link and family.has_variance else 0
            unit = error or spread
        return Sizes(self._settings.tolerance * unit, self._settings.bend_tolerance * unit, spread)

    def _refuse_labels(self, predictor: Predictor, fitted: Floats | None = None) -> None:
        if self._may_be_labels and predictor is self._stated.mean:
            checks.refuse_labels(predictor, self._fitted(predictor) if fitted is None else fitted)
            self._may_be_labels = False

    def _require_mean(self, predictor: Predictor, values: Floats, first: bool = False) -> None:
        """Refuse values that are not means; with `first`, they start with the training rows."""
        checks.require_mean(predictor, values, self._data)
        if self._may_be_logs:
            fitted = values[: self._data.design.n] if first else self._fitted(predictor)
            checks.refuse_log_means(predictor, fitted, self._data.response)
            self._may_be_logs = False

    def _fitted(self, predictor: Predictor) -> Floats:
        return predictions(predictor, self._rows.copy(), self._data)

    def _pulled_in(self, block: Floats) -> Floats:
        return checks.clipped(block, self._data) if self._settings.clip else block.copy()
