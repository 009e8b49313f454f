"""A simulation design: covariates, a known truth, and a response."""

import html
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import between, fits_in_memory, one_of, whole
from pytest_modelsel.designs.covariates import Covariates, Drawer, as_covariates
from pytest_modelsel.designs.dataset import TEST_ROWS, Dataset, Stream
from pytest_modelsel.designs.effects import Effect, Form
from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.truth import Truth
from pytest_modelsel.errors import DesignError, choose_from
from pytest_modelsel.shapes import Feature

_SHAPE_RANGE = (0.05, 0.95)

#: The draw, the method's copy and the probes are in memory together.
_COPIES = 5

_MOST_DISPLAYED = 60


class Origin(NamedTuple):
    """The catalogue call behind a design, and the signal's variance where that is known."""

    make: Callable[..., "Design"]
    arguments: Mapping[str, object]
    signal_variance: float | None = None


class Design:
    """An immutable recipe for data sets whose truth is known.

    Parameters
    ----------
    covariates : a block from ``ms.covariates``, or any ``f(rng, n) -> DataFrame``
    effects : mapping
        For each variable that matters: a coefficient, a function, an `Effect`, or for a
        categorical variable the effect of each level. The others are noise.
    n : int
        The number of training rows.
    snr : float, optional
        The variance of the signal over that of the noise, on the link scale. For a Gaussian
        response it sets the error variance, and is 1 by default. In the other families it
        scales the effects, which by default stand as written.
    error_variance : float, optional
        For a Gaussian response, in place of `snr`.
    family : {"gaussian", "binomial", "poisson", "cox"}
    prevalence, mean_count, censoring : float, optional
        The share of ones (0.5), the mean count (2) or the share of censored times (0.3).
    forced : sequence of str
        Variables that a method keeps by decree, and that selection errors do not count.
    shape_range : pair of float
        The quantiles of each covariate between which its curves are checked.

    Examples
    --------
    >>> from pytest_modelsel import covariates
    >>> design = Design(covariates.normal(4), effects={"x1": 1.5, "x3": np.square}, n=100)
    >>> design.noise, design.linear, design.nonlinear
    (('x2', 'x4'), ('x1',), ('x3',))
    """

    covariates: Covariates
    schema: Schema
    n: int
    family: str
    forced: tuple[str, ...]
    shape_range: tuple[float, float]
    truth: Truth
    _arguments: dict[str, Any]
    _origin: Origin | None

    def __init__(
        self,
        covariates: Drawer,
        effects: Mapping[Any, Effect | Form] | None = None,
        n: int = 200,
        *,
        snr: float | None = None,
        error_variance: float | None = None,
        family: str = "gaussian",
        prevalence: float | None = None,
        mean_count: float | None = None,
        censoring: float | None = None,
        forced: Iterable[str] | None = (),
        shape_range: tuple[float, float] = _SHAPE_RANGE,
        _origin: Origin | None = None,
        **unknown: NoReturn,
    ) -> None:
        covariates = as_covariates(covariates)
        schema = covariates.schema
        checked = _checked_effects({} if effects is None else effects, schema)
        forced = [forced] if isinstance(forced, str) else () if forced is None else forced
        arguments: dict[str, Any] = {
            "covariates": covariates,
            "effects": checked,
            "n": whole("n", n, 2, DesignError),
            "snr": snr,
            "error_variance": error_variance,
            "family": one_of("family", family, FAMILIES, DesignError),
            "prevalence": prevalence,
            "mean_count": mean_count,
            "censoring": censoring,
            "forced": schema.ordered({_variable(name, schema) for name in forced}),
            "shape_range": _checked_range(shape_range),
        }
        for keyword in unknown:
            raise DesignError(f"A design has no {keyword!r}.", choose_from(keyword, arguments))
        size = 8 * _COPIES * (arguments["n"] + TEST_ROWS) * len(schema.names)
        fits_in_memory(f"A replication of {n:,} x {len(schema.names):,}", size, "Use fewer rows.")
        truth = Truth(
            covariates,
            checked,
            FAMILIES[family],
            *_checked_noise(arguments),
            _origin.signal_variance if _origin else None,
            arguments["shape_range"],
        )
        truth.check()
        public = {key: arguments[key] for key in ("n", "family", "forced", "shape_range")}
        vars(self).update(public, covariates=covariates, schema=schema, truth=truth)
        vars(self).update(_arguments=arguments, _origin=_origin)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A design is immutable.\nWrite design.replace({name}=...).")

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the columns."""
        return self.schema.names

    @cached_property
    def noise(self) -> tuple[str, ...]:
        """The variables without an effect."""
        return tuple(name for name in self.variables if name not in self.truth.slopes)

    @cached_property
    def linear(self) -> tuple[str, ...]:
        """The variables with a linear effect, which include binary and categorical ones."""
        return self.schema.ordered(self.truth.slopes.keys() - set(self.nonlinear))

    @cached_property
    def nonlinear(self) -> tuple[str, ...]:
        """The variables whose effect bends."""
        bent = {name for name, slope in self.truth.slopes.items() if slope is None}
        return self.schema.ordered(bent - self.schema.levels.keys())

    @property
    def truths(self) -> dict[str, str]:
        """Whether each variable is "nonlinear", "linear" or "noise", in that order."""
        kinds = ("nonlinear", "linear", "noise")
        return {name: kind for kind in kinds for name in getattr(self, kind)}

    @property
    def effects(self) -> Mapping[str, Effect]:
        """The true curves, on the link scale."""
        return MappingProxyType(self.truth.effects)

    @property
    def features(self) -> Mapping[str, tuple[Feature, ...]]:
        """What a fitted curve must share with each true one."""
        return MappingProxyType(self.truth.features)

    @property
    def error_variance(self) -> float:
        """The variance of the noise; outside the Gaussian family, of the latent noise."""
        return self.truth.family.noise(self.truth.parameter)

    @property
    def snr(self) -> float:
        """The signal-to-noise ratio on the link scale."""
        return self.truth.snr or self.truth.signal_variance / self.error_variance

    def draw(self, seed: int = 0, replication: int = 0) -> Dataset:
        """The data set of one replication, which depends on these two numbers alone."""
        seed, replication = whole("seed", seed, 0), whole("replication", replication, 0)
        truth = self._sound_truth
        rng = np.random.default_rng(Stream.DATA.of(seed, replication))
        block = self.covariates.block(rng, self.n)
        signal = truth.signal(block) + truth.intercept
        response = truth.family.draw(rng, signal, truth.parameter)
        return Dataset(self, seed, replication, block, response, signal)

    def replace(self, **changes: Any) -> "Design":
        """A design like this one, with some arguments changed; `effects` replaces them all."""
        dropped = set()
        if changes.get("family", self.family) != self.family:
            dropped.add(self.truth.family.parameter)
        for one, other in (("snr", "error_variance"), ("error_variance", "snr")):
            if changes.get(one) is not None:
                dropped.add(other)

        def changed(arguments: Mapping[str, Any]) -> dict[str, Any]:
            return {k: v for k, v in arguments.items() if k not in dropped} | changes

        if self._origin and not changes.keys() & {"covariates", "effects"}:
            design = self._origin.make(**changed(self._origin.arguments))
        else:
            design = Design(**changed(self._arguments))
        if changes.keys() <= {"n", "forced"}:
            vars(design)["truth"] = self.truth
        return design

    def describe(self) -> pd.DataFrame:
        """A row for each variable: type, truth, share of R^2, correlation, cost and features."""
        truth, truths = self.truth, self.truths
        lost = truth.delta_r2()
        table = {
            "type": [self._type(name) for name in self.variables],
            "truth": [truths[name] for name in self.variables],
            "delta_r2": [lost.get(name, 0.0) for name in self.variables],
            "correlation": truth.correlations,
            "cost": truth.costs if truth.slopes else np.nan,
            "features": ["; ".join(map(str, truth.features.get(v, ()))) for v in self.variables],
        }
        return pd.DataFrame(table, index=pd.Index(self.variables, name="variable"))

    def __repr__(self) -> str:
        make, arguments, _ = self._origin or Origin(Design, self._arguments)
        defaults = {"family": "gaussian", "forced": (), "shape_range": _SHAPE_RANGE}
        shown = [
            f"{key}={_brief(value)}"
            for key, value in arguments.items()
            if value is not None and not (key in defaults and repr(value) == repr(defaults[key]))
        ]
        return f"{make.__name__}({', '.join(shown)})"

    def _repr_html_(self) -> str:
        table = self.describe()
        if len(table) > _MOST_DISPLAYED:  # the rows that are cut should be noise
            table = table.sort_values("truth", key=lambda truth: truth == "noise", kind="stable")
        body = table.to_html(
            float_format="{:.3f}".format, max_rows=_MOST_DISPLAYED, index_names=False, border=0
        )
        title = f"<p><code>{html.escape(repr(self))}</code></p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{body}</div>'

    @cached_property
    def _sound_truth(self) -> Truth:
        if any(effect.features for effect in self.truth.stated.values()):
            self.truth.features  # noqa: B018 - refuses a true curve that misses its own features
        return self.truth

    def _type(self, name: str) -> str:
        if name in self.schema.levels:
            return "categorical"
        if self.truth.is_continuous(name):
            return "continuous"
        return {1: "constant", 2: "binary"}.get(len(self.truth.grid(name)), "discrete")


def _variable(name: object, schema: Schema) -> str:
    return one_of("variable", str(name), schema.position, DesignError)


def _checked_effects(effects: object, schema: Schema) -> dict[str, Effect]:
    if not isinstance(effects, Mapping | pd.Series):
        raise DesignError(
            f"The effects must map names to effects, and are a {type(effects).__name__}.",
            "Write, say, effects={'x1': 1.5, 'x2': np.square}.",
        )
    checked = {
        _variable(name, schema): effect if isinstance(effect, Effect) else Effect(effect)
        for name, effect in effects.items()
    }
    return {name: checked[name] for name in schema.ordered(checked)}


def _checked_range(pair: tuple[float, float]) -> tuple[float, float]:
    if (
        np.shape(pair) != (2,)
        or np.array(pair).dtype.kind not in "iuf"
        or not (0 <= pair[0] < pair[1] <= 1)
    ):
        raise DesignError(
            f"shape_range cannot be {pair!r}.", "Give two rising quantiles, such as (0.05, 0.95)."
        )
    return float(pair[0]), float(pair[1])


def _checked_noise(arguments: Mapping[str, Any]) -> tuple[float | None, float | None]:
    """The signal-to-noise ratio and the family's parameter, each None if it is not set."""
    family = FAMILIES[arguments["family"]]
    for other in FAMILIES.values():
        if other is not family and arguments[other.parameter] is not None:
            raise DesignError(
                f"{other.parameter} belongs to the {other.name} family, not to {family.name}.",
                f"Leave it out, or give {family.parameter}=.",
            )
    snr, parameter = arguments["snr"], arguments[family.parameter]
    if snr is not None:
        snr = between("snr", snr, 0, error=DesignError)
    if parameter is not None and not (family.name == "cox" and parameter == 0):
        parameter = between(family.parameter, parameter, *family.limits, DesignError)
    has_signal = any(effect.function != 0 for effect in arguments["effects"].values())
    if snr is not None and not has_signal:
        raise DesignError(
            "A design without effects has no signal-to-noise ratio.",
            "Leave snr out, and give error_variance= for a Gaussian response.",
        )
    if family.name == "gaussian" and snr is not None and parameter is not None:
        raise DesignError("snr and error_variance both set the noise.", "Give one of them.")
    if family.name == "gaussian" and snr is None and parameter is None and has_signal:
        snr = 1.0
    return snr, parameter


def _brief(value: object) -> str:
    if isinstance(value, Mapping) and len(value) > 8:
        first = ", ".join(f"{key!r}: {value[key]!r}" for key in list(value)[:3])
        return f"{{{first}, and {len(value) - 3} more}}"
    return repr(value.item() if isinstance(value, np.generic) else value)
