"""A simulation design, and the data set of one replication. Each refers to the other."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from numpy.random import Generator

from pytest_modelsel.arguments import fits_in_memory, whole
from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.designs import describing, options, terms
from pytest_modelsel.designs.distribution import Covariates, Drawer, as_covariates
from pytest_modelsel.designs.effects import Effect, Form, checked_effects
from pytest_modelsel.designs.families import PARAMETERS, Family
from pytest_modelsel.designs.noise import standardised
from pytest_modelsel.designs.observation import Observe
from pytest_modelsel.designs.sampling import Rows, Sampler
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.source import assignments, brief, call
from pytest_modelsel.designs.streams import TEST_ROWS, Stream
from pytest_modelsel.designs.terms import Groups, Pair, Term
from pytest_modelsel.designs.truth import Truth
from pytest_modelsel.errors import DesignError, InputError, choose_from, listing
from pytest_modelsel.shapes import Feature

#: The draw, the method's copy and the probes are in memory together.
_COPIES = 5

#: The arguments that change no population quantity.
_BESIDE_THE_TRUTH = {"n", "forced", "groups", "errors", "observe", "shuffle_columns"}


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
        categorical variable the effect of each level. The others are noise. A pair of names is
        an interaction, with the coefficient of their product or a function of both. Lists of k
        coefficients give k outputs.
    n : int
        The number of training rows.
    snr : float, optional
        The variance of the signal over that of the noise, on the link scale. For a Gaussian
        response it sets the error variance, is 1 by default, and may be infinite. In the other
        families it scales the effects, which by default stand as written.
    error_variance : float, optional
        For a Gaussian response, in place of `snr`. It may be 0.
    family : str or Family
        "gaussian", "binomial", "poisson", "cox", "gamma", "negative_binomial", "ordinal" or
        "multinomial".
    prevalence, mean_count, censoring : float, optional
        The share of ones (0.5), the mean count (2) or the share of censored times (0.3).
    dispersion : float, optional
        The factor of the squared mean in a gamma or negative binomial variance (0.5).
    classes : int, optional
        The number of ordinal classes (4), or of multinomial ones in a design without effects (3).
    errors : SciPy distribution, or ``f(rng, X)`` that gives draws of mean 0, optional
        In place of normal errors. They are scaled to the error variance.
    observe : ``f(rng, X, y) -> (X, y)``, optional
        What the method sees of the training rows and of the test rows. X may get missing values.
    shuffle_columns : bool
        Whether each replication has its own order of the columns. They keep their names.
    groups : mapping, optional
        Names for sets of variables, for measures such as ``ms.fdr.by_group()``.
    forced : sequence of str
        Variables that a method always keeps, and that selection errors do not count.
    shape_range : pair of float
        The quantiles of each covariate between which its curves are checked.

    Attributes
    ----------
    variables : tuple of str
        The names of the columns.
    active, noise : tuple of str
        The variables with an effect, and those without one.
    linear, nonlinear, interacting : tuple of str
        The active variables by kind. Binary and categorical ones count as linear.
    interactions : tuple of pairs of str
        The pairs that interact, in column order.
    effects : mapping
        The true effects as they are simulated, on the link scale. Each can be called.
    source : str
        Code that makes this design again.

    Examples
    --------
    >>> from pytest_modelsel import covariates
    >>> design = Design(covariates.normal(4), effects={"x1": 1.5, "x3": np.square}, n=100)
    >>> design.noise, design.linear, design.nonlinear
    (('x2', 'x4'), ('x1',), ('x3',))
    >>> design.replace(effects={("x1", "x2"): 0.5}).interactions
    (('x1', 'x2'),)
    """

    covariates: Covariates
    schema: Schema
    n: int
    forced: tuple[str, ...]
    shape_range: tuple[float, float]
    shuffle_columns: bool
    sampler: Sampler
    _arguments: dict[str, Any]
    _origin: Origin | None
    #: The design and the changes that gave this one, where its own arguments are not to paste.
    _parent: "tuple[Design, dict[str, Any]] | None" = None
    #: For the copy that a method receives, the design with the columns in their own order.
    _unshuffled: "Design | None" = None

    def __init__(
        self,
        covariates: Drawer,
        effects: Mapping[Any, Effect | Form] | None = None,
        n: int = 200,
        *,
        snr: float | None = None,
        error_variance: float | None = None,
        family: str | Family = "gaussian",
        prevalence: float | None = None,
        mean_count: float | None = None,
        censoring: float | None = None,
        dispersion: float | None = None,
        classes: int | None = None,
        errors: Any = None,
        observe: Observe | None = None,
        shuffle_columns: bool = False,
        groups: Mapping[Any, Iterable[str]] | None = None,
        forced: Iterable[str] | None = (),
        shape_range: tuple[float, float] = (0.05, 0.95),
        _origin: Origin | None = None,
        **unknown: NoReturn,
    ) -> None:
        for keyword in unknown:
            raise DesignError(f"A design has no {keyword!r}.", choose_from(keyword, KEYWORDS))
        covariates = as_covariates(covariates)
        schema = covariates.schema
        options.check_views(observe, shuffle_columns)
        arguments: dict[str, Any] = {
            "covariates": covariates,
            "effects": checked_effects({} if effects is None else effects, schema),
            "n": whole("n", n, 2, DesignError),
            "snr": snr,
            "error_variance": error_variance,
            "family": family,
            "prevalence": prevalence,
            "mean_count": mean_count,
            "censoring": censoring,
            "dispersion": dispersion,
            "classes": classes,
            "errors": errors,
            "observe": observe,
            "shuffle_columns": bool(shuffle_columns),
            "groups": None if groups is None else terms.checked_groups(groups, schema),
            "forced": terms.checked_variables(() if forced is None else forced, schema),
            "shape_range": options.checked_range(shape_range),
        }
        size = 8 * _COPIES * (arguments["n"] + TEST_ROWS) * len(schema.names)
        fits_in_memory(f"A replication of {n:,} x {len(schema.names):,}", size, "Use fewer rows.")
        response = options.checked_family(arguments)
        truth = Truth(
            covariates,
            arguments["effects"],
            response,
            options.checked_snr(arguments, response),
            _origin.signal_variance if _origin else None,
            arguments["shape_range"],
        )
        truth.check()
        standard_errors = None if errors is None else standardised(errors, covariates, n)
        vars(self).update(
            {key: arguments[key] for key in ("n", "forced", "shape_range", "shuffle_columns")},
            covariates=covariates,
            schema=schema,
            sampler=Sampler(truth, standard_errors, observe),
            _arguments=arguments,
            _origin=_origin,
        )
        self.sampler.check(self.n)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A design is immutable.\nWrite design.replace({name}=...).")

    @property
    def truth(self) -> Truth:
        """The population quantities."""
        return self.sampler.truth

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the columns."""
        return self.schema.names

    @cached_property
    def active(self) -> tuple[str, ...]:
        """The true variables: `linear`, `nonlinear` and `interacting` together."""
        return self.schema.ordered(self.truth.kinds)

    @cached_property
    def noise(self) -> tuple[str, ...]:
        """The variables without an effect."""
        return tuple(name for name in self.variables if name not in self.truth.kinds)

    @cached_property
    def linear(self) -> tuple[str, ...]:
        """The variables with a linear effect, which include binary and categorical ones."""
        return tuple(name for name in self.active if self.truth.kinds[name] == "linear")

    @cached_property
    def nonlinear(self) -> tuple[str, ...]:
        """The variables whose effect is curved."""
        return tuple(name for name in self.active if self.truth.kinds[name] == "nonlinear")

    @cached_property
    def interacting(self) -> tuple[str, ...]:
        """The variables in an interaction, which have no curve or coefficient of their own."""
        return self.schema.ordered(self.truth.interacting)

    @property
    def interactions(self) -> tuple[Pair, ...]:
        """The pairs of variables that interact, in column order."""
        return self.truth.interactions

    @property
    def truths(self) -> dict[str, str]:
        """Whether each variable is "interaction", "nonlinear", "linear" or "noise", so ordered."""
        ordered = (*self.interacting, *self.nonlinear, *self.linear, *self.noise)
        return {name: self.truth.kinds.get(name, "noise") for name in ordered}

    @property
    def groups(self) -> Groups:
        """The variables of each group that was given."""
        return MappingProxyType(self._arguments["groups"] or {})

    @property
    def partition(self) -> Groups:
        """The groups, and each other variable as a group of its own."""
        return terms.partition(self.groups, self.variables)

    @property
    def effects(self) -> Mapping[Term, Effect]:
        """The true effects, on the link scale."""
        return MappingProxyType(self.truth.effects)

    @property
    def features(self) -> Mapping[str, tuple[Feature, ...]]:
        """What a fitted curve must share with each true one."""
        return MappingProxyType(self.truth.features)

    @property
    def family(self) -> str:
        """The name of the family; "custom" for an ``ms.Family``."""
        return self.truth.family.name

    @property
    def outputs(self) -> int:
        """The number of signals: of Gaussian responses, or of multinomial classes."""
        return self.truth.family.outputs

    @property
    def observed(self) -> bool:
        """Whether the method sees the data through ``observe``."""
        return self._arguments["observe"] is not None

    @property
    def error_variance(self) -> float:
        """The variance of the noise; outside the Gaussian family, of the latent noise."""
        return self.truth.noise_variance

    @property
    def snr(self) -> float:
        """The signal-to-noise ratio on the link scale."""
        if not self.error_variance:
            return math.inf
        return self.truth.snr or self.truth.signal_variance / self.error_variance

    @property
    def arguments(self) -> Mapping[str, Any]:
        """The arguments of `Design` that make this design, after they were checked."""
        return MappingProxyType(self._arguments)

    @property
    def keywords(self) -> tuple[str, ...]:
        """The names of the arguments that `replace` can change."""
        own = self._origin.arguments if self._origin else ()
        return tuple(dict.fromkeys([*own, *KEYWORDS]))

    @property
    def source(self) -> str:
        """Code that makes this design again.

        It needs ``import pytest_modelsel as ms``, and any of your own functions that it names.
        """
        if self._parent:
            parent, changes = self._parent
            return f"{parent.source}.replace({', '.join(assignments(changes))})"
        if self._origin:
            make, arguments, _ = self._origin
            return call(f"ms.designs.{make.__name__}", **options.without_defaults(arguments))
        return call("ms.Design", **options.without_defaults(self._arguments))

    def draw(self, seed: int = 0, replication: int = 0) -> "Dataset":
        """The data set of one replication, which depends on these two numbers alone.

        Parameters
        ----------
        seed, replication : int
            A study with this seed gets the same data in this replication.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> from pytest_modelsel import designs
        >>> designs.davey(n=50).draw(seed=1, replication=7).X.shape
        (50, 10)
        """
        if self._unshuffled:
            return self._unshuffled.draw(seed, replication)
        seed, replication = whole("seed", seed, 0), whole("replication", replication, 0)
        return Dataset(self, seed, replication, *self.sampler.training(self.n, seed, replication))

    def replace(self, **changes: Any) -> "Design":
        """A design like this one, with some arguments changed.

        Parameters
        ----------
        **changes
            Arguments of `Design`, or of the function that made this design. `effects` replaces
            all of the effects.

        Returns
        -------
        Design

        Examples
        --------
        >>> from pytest_modelsel import designs
        >>> designs.binder().replace(n=500)
        binder(n=500, snr=1)
        """
        dropped = set()
        if changes.get("family", self._arguments["family"]) != self._arguments["family"]:
            dropped = {"snr", *PARAMETERS} - options.options_of(changes["family"])
        for one, other in (("snr", "error_variance"), ("error_variance", "snr")):
            if changes.get(one) is not None:
                dropped.add(other)

        def changed(arguments: Mapping[str, Any]) -> dict[str, Any]:
            return {k: v for k, v in arguments.items() if k not in dropped} | changes

        if self._origin and not changes.keys() & {"covariates", "effects"}:
            design = self._origin.make(**changed(self._origin.arguments))
        else:
            design = Design(**changed(self._arguments))
            if self._origin or self._parent:
                vars(design)["_parent"] = self, changes
        if changes.keys() <= _BESIDE_THE_TRUTH:
            vars(design)["sampler"] = replace(design.sampler, truth=self.truth)
        return design

    def describe(self) -> pd.DataFrame:
        """A row for each variable: type, truth, share of R^2, correlation, cost and features.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> from pytest_modelsel import designs
        >>> designs.binder().describe().loc["x6", "truth"]
        'nonlinear'
        """
        return describing.table(self.truth, self.groups).loc[list(self.variables)]

    def __repr__(self) -> str:
        make, arguments, _ = self._origin or Origin(Design, self._arguments)
        shown = (f"{k}={brief(v)}" for k, v in options.without_defaults(arguments).items())
        return f"{make.__name__}({', '.join(shown)})"

    def _repr_html_(self) -> str:
        return describing.as_html(repr(self), self.describe())

    def _copy(self, design: "Design", covariates: Covariates, **changes: Any) -> None:
        """Become that design with other columns, without what it has worked out from its own."""
        for name, value in vars(design).items():
            if not isinstance(getattr(Design, name, None), cached_property):
                vars(self)[name] = value
        vars(self).update(changes, covariates=covariates, schema=covariates.schema)

    def _reordered(self, order: Indices) -> "Design":
        covariates, view = self.covariates.reordered(order), object.__new__(Design)
        view._copy(
            self, covariates, forced=covariates.schema.ordered(self.forced), _unshuffled=self
        )
        return view


#: The arguments of a design.
KEYWORDS = tuple(
    name for name in inspect.signature(Design).parameters if name not in ("_origin", "unknown")
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Training rows, and test rows that are drawn when first asked for.

    Attributes
    ----------
    X, X_test : DataFrame
        As the method sees them: after ``observe``, and in this replication's column order.
    y, y_test : Series
        For a Cox design a DataFrame with `time` and `event`; for k outputs one with y1 to yk.
    X_true, X_test_true : DataFrame
        The covariates from which y was drawn.
    signal, signal_test : ndarray
        The truth for each row, on the link scale; with several outputs, a column for each.
    design : Design
    seed, replication : int

    Examples
    --------
    >>> from pytest_modelsel import designs
    >>> data = designs.binder(n=200).draw(seed=0, replication=0)
    >>> data.X.shape, data.X_test.shape
    ((200, 17), (1000, 17))
    """

    # A block's rows are in the design's order of the columns, whatever the order of X.
    design: Design
    seed: int
    replication: int
    block: Floats
    response: Floats
    signal: Floats

    @cached_property
    def X(self) -> pd.DataFrame:
        return self.new_X()

    @cached_property
    def y(self) -> Any:
        return self.new_y()

    @cached_property
    def X_test(self) -> pd.DataFrame:
        return self.frame(self.test_block.copy())

    @cached_property
    def y_test(self) -> Any:
        return self.design.truth.family.y(self.test_response)

    @cached_property
    def X_true(self) -> pd.DataFrame:
        return self.frame(self.true_block.copy())

    @cached_property
    def X_test_true(self) -> pd.DataFrame:
        return self.frame(self.true_test_block.copy())

    @cached_property
    def signal_test(self) -> Floats:
        return self.design.sampler.signal(self.true_test_block)

    @cached_property
    def true_block(self) -> Floats:
        if not self.design.observed:
            return self.block
        return self.design.covariates.block(self._generator(Stream.DATA), self.design.n)

    @cached_property
    def true_test_block(self) -> Floats:
        return self.design.covariates.block(self._generator(Stream.TEST), TEST_ROWS)

    @property
    def test_block(self) -> Floats:
        return self._test_rows.block if self.design.observed else self.true_test_block

    @property
    def test_response(self) -> Floats:
        return self._test_rows.response

    @cached_property
    def order(self) -> Indices:
        """For each column of X, its row in a block."""
        p = len(self.design.variables)
        if not self.design.shuffle_columns:
            return np.arange(p)
        return self._generator(Stream.COLUMN_ORDER).permutation(p)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns of X, in its order."""
        return self.design_for_method.variables

    @cached_property
    def design_for_method(self) -> Design:
        """The design, with its variables and its covariance in the order of the columns of X."""
        return self.design._reordered(self.order) if self.design.shuffle_columns else self.design

    def frame(self, block: Floats) -> pd.DataFrame:
        """A block as a DataFrame like X, which may share its memory."""
        if self.design.shuffle_columns:
            block = block[self.order]
        return self.design_for_method.schema.frame(block)

    def to_block(self, frame: pd.DataFrame) -> Floats:
        """A new block from a DataFrame that has the design's columns, in any order."""
        schema = self.design.schema
        position = {str(name): j for j, name in enumerate(frame.columns)}
        if lacking := [name for name in schema.names if name not in position]:
            raise InputError(f"The rows lack {listing(lacking)}.", "Give every column of X.")
        if tuple(map(str, frame.columns)) != schema.names:
            frame = frame.iloc[:, [position[name] for name in schema.names]]
        return schema.values(frame)

    def new_X(self) -> pd.DataFrame:
        """The covariates, in a copy that may be overwritten."""
        return self.frame(self.block.copy())

    def new_y(self) -> Any:
        """The response, in a copy that may be overwritten."""
        return self.design.truth.family.y(self.response)

    def __repr__(self) -> str:
        return f"{self.design!r}.draw(seed={self.seed}, replication={self.replication})"

    def _generator(self, stream: Stream) -> Generator:
        return stream.generator(self.seed, self.replication)

    @cached_property
    def _test_rows(self) -> Rows:
        block, signal = self.true_test_block, self.signal_test
        return self.design.sampler.test(block, signal, self.seed, self.replication)
