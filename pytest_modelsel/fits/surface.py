"""A fit's predictions: which function gives them, on what scale, and whether to trust it."""

from collections.abc import Mapping
from functools import cached_property, partial

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.errors import FitError, ModelselError, UnanswerableError
from pytest_modelsel.fits import predictions as checks
from pytest_modelsel.fits.account import Account, Predictor
from pytest_modelsel.fits.links import checked_link
from pytest_modelsel.fits.probing import Probe
from pytest_modelsel.fits.scales import Scale

#: A movement within this factor of the tolerance could have been read either way.
_NEAR = 5

_RETURN_A_MODEL = "the fitted model, or ms.Fit(selected=..., predict=...)"


class Surface:
    """Predicts and probes on demand, so that a failure spoils only what needs it."""

    def __init__(
        self, account: Account, data: Dataset, method: str, tolerance: float, clip: bool
    ) -> None:
        self._account, self._data, self._method = account, data, method
        self._schema, self._truth = data.design.schema, data.design.truth
        self._tolerance, self._clip = tolerance, clip
        self._probes: dict[bool, Probe | ModelselError] = {}
        self._unchecked = account.guessed or data.design.family == "binomial"

    def lacks(self, what: str, remedy: str) -> FitError:
        """The error for a question that the fit cannot answer."""
        return UnanswerableError(
            f"{what}, but {self._method} returned only {self._account.source}.",
            f"Return {remedy}.",
        )

    def mean_predictor(self) -> Predictor:
        """The function from which the mean of y is found."""
        account = self._account
        # A model's margin need not be on the design's link, but a stated one is by definition.
        if predictor := account.mean or (account.link if account.stated else None):
            return predictor
        if self._data.design.family == "binomial":
            raise self.lacks("probabilities", "a model with predict_proba, or ms.Fit(predict=...)")
        raise self.lacks("predictions", _RETURN_A_MODEL)

    def link_predictor(self) -> Predictor:
        """The function from which the link scale is found."""
        account = self._account
        if predictor := self._link or account.mean:
            return predictor
        if account.score:
            raise checks.ScaleError(
                f"the link scale, and the scale of {account.score.name} is unknown.",
                "Say what it is: return ms.Fit(linear_predictor=model.predict) if it is the link "
                "scale, or ms.Fit(linear_predictor=lambda X: np.log(model.predict(X))) if it is "
                "a hazard ratio.",
            )
        raise self.lacks("predictions", _RETURN_A_MODEL)

    def mean(self, block: Floats) -> Floats:
        """The mean of y for a block of covariates."""
        predictor = self.mean_predictor()
        self._check(predictor)
        values = checks.predictions(predictor, self._pulled_in(block), self._data)
        if predictor is self._account.link:
            return self._truth.family.mean(values)
        if not self._account.stated:
            checks.require_mean(predictor, values, self._data)
        return values

    def link(self, block: Floats) -> Floats:
        """The link scale for a block of covariates."""
        predictor, scale = self.link_predictor(), self._scale(on_link=True)
        self._check(predictor)
        return scale.drawn(scale(self._predict(predictor, True, self._pulled_in(block))))

    def selection(self) -> Probe:
        """A probe on any scale, since selection can do without the link."""
        try:
            return self._probe(self.link_predictor(), on_link=True)
        except checks.ScaleError:
            predictor = self._account.mean or self._account.score
            assert predictor is not None
            return self._probe(predictor, on_link=False)

    @cached_property
    def shapes(self) -> Probe:
        """A probe that shows curves on the link scale."""
        probe = self._probe(self.link_predictor(), on_link=True)
        if probe.shapeless:
            raise probe.shapeless
        return probe

    def effects(self, points: Mapping[str, Floats], pull_in: bool = False) -> dict[str, Floats]:
        """Each variable's probed effect at its points; `pull_in` applies ``clip=True`` to them."""
        if not points:
            return {}
        position = self._schema.position
        wanted = {position[name]: x for name, x in points.items()}
        if pull_in and self._clip:
            wanted = {j: checks.clipped_column(j, x, self._data) for j, x in wanted.items()}
        found = self.shapes.effects(wanted)
        return {name: found[position[name]] for name in points}

    def describe(self) -> str:
        """Where the curves come from."""
        family, name = self._truth.family, self.link_predictor().name
        source = f"{family.link_name} of {name}" if self._converts else name
        scale = "the scale of y" if family.name == "gaussian" else "the link scale"
        form = "additive" if self.shapes.additive else "not additive: partial dependence"
        return f"{source}, on {scale}; {form}"

    def remarks(self) -> list[str]:
        """What a reader should know about the probing that has been done."""
        remarks = []
        for on_link, probe in self._probes.items():
            if isinstance(probe, ModelselError):
                continue
            if on_link and not probe.additive:
                remarks.append("the model is not additive, so its curves are partial dependence")
            if probe.scale.censored and probe.curved.any():
                remarks.append("predicted means reach their bounds, so curves are clipped there")
            low, high = probe.threshold / _NEAR, probe.threshold * _NEAR
            if self._account.selected is None and any(
                low < movement < high for movement in probe.movement.tolist()
            ):
                remarks.append(
                    f"a variable moved the predictions by about tolerance={self._tolerance:g}, "
                    "so whether it counts as selected hangs on that setting"
                )
        return remarks

    @cached_property
    def _link(self) -> Predictor | None:
        return checked_link(self._account, self._data)

    @property
    def _converts(self) -> bool:
        """Whether the link scale has to be worked out from means."""
        return self._data.design.family != "gaussian" and self._link is None

    def _scale(self, on_link: bool) -> Scale:
        converts = on_link and self._converts
        return Scale(self._truth.family if converts else None, self._data.design.n)

    def _predict(self, predictor: Predictor, on_link: bool, block: Floats) -> Floats:
        values = checks.predictions(predictor, block, self._data)
        if self._unchecked:  # this is a probe's first call, which starts with the training rows
            self._check(predictor, values[: self._data.design.n])
        if on_link and self._converts:
            checks.require_mean(predictor, values, self._data)
        return values

    def _probe(self, predictor: Predictor, on_link: bool) -> Probe:
        if on_link not in self._probes:
            try:
                self._probes[on_link] = self._new_probe(predictor, on_link)
            except ModelselError as error:
                self._probes[on_link] = error
        probe = self._probes[on_link]
        if isinstance(probe, ModelselError):
            raise probe
        return probe

    def _new_probe(self, predictor: Predictor, on_link: bool) -> Probe:
        data, truth, schema = self._data, self._truth, self._schema
        unit = 1.0
        if truth.family.name == "gaussian":
            centred = data.response - data.response.sum() / data.design.n
            unit = float(centred @ centred / data.design.n) ** 0.5
        try:
            return Probe(
                partial(self._predict, predictor, on_link),
                self._scale(on_link),
                data.block,
                unit,
                self._tolerance,
                {schema.position[name]: truth.grid(name) for name in truth.features if on_link},
                lambda j: truth.is_continuous(schema.names[j]),
            )
        except ModelselError:
            # A fault on the training rows alone is the plainer one to report.
            self._check(predictor, checks.predictions(predictor, data.block.copy(), data))
            raise

    def _check(self, predictor: Predictor, fitted: Floats | None = None) -> None:
        """Make sure, once, that the predictions for the training rows make sense."""
        if not self._unchecked:
            return
        account, data = self._account, self._data
        if fitted is None:
            fitted = checks.predictions(predictor, data.block.copy(), data)
        if predictor is account.mean:
            checks.refuse_labels(predictor, fitted, data)
        if account.audit:
            account.audit()
        if account.guessed and (predictor is account.mean or predictor is self._link):
            checks.refuse_misfit(predictor, fitted, predictor is not account.mean, data)
        self._unchecked = False

    def _pulled_in(self, block: Floats) -> Floats:
        return checks.clipped(block, self._data) if self._clip else block.copy()
