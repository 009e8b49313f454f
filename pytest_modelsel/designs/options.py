"""Checking the options of a design that concern its response, alone and together."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from pytest_modelsel.arguments import between, one_of
from pytest_modelsel.designs.effects import count_outputs
from pytest_modelsel.designs.families import FAMILIES, PARAMETERS, BaseFamily, CustomFamily, Family
from pytest_modelsel.designs.signal import Signal
from pytest_modelsel.errors import DesignError

#: The options that a design leaves out of its repr and its source when they have these values.
DEFAULTS = {
    "family": "gaussian",
    "forced": (),
    "shape_range": (0.05, 0.95),
    "shuffle_columns": False,
}


def without_defaults(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that say something."""
    return {
        key: value
        for key, value in arguments.items()
        if value is not None and repr(value) != repr(DEFAULTS.get(key))
    }


def options_of(family: object) -> set[str]:
    """The keywords of `Design` about the response that this family takes."""
    if not isinstance(family, str) or family not in FAMILIES:
        return set()
    errors = ["errors"] if FAMILIES[family].sets_noise else []
    return {"snr", *FAMILIES[family].defaults, *errors}


def takes_snr(arguments: Mapping[str, Any]) -> bool:
    """Whether the family among these arguments has a signal-to-noise ratio to set."""
    return not isinstance(arguments.get("family"), Family)


def checked_family(arguments: Mapping[str, Any]) -> BaseFamily:
    """The family of a design, with its parameters and its number of outputs."""
    given, effects, covariates = arguments["family"], arguments["effects"], arguments["covariates"]
    if not isinstance(given, Family):
        one_of("family", given, FAMILIES, DesignError)
    stated = {key: arguments[key] for key in PARAMETERS if arguments[key] is not None}
    own = options_of(given)
    for key in (*stated, "snr", "errors"):
        if arguments[key] is not None and key not in own:
            _refuse_option(key, given)
    outputs = count_outputs(effects)
    if isinstance(given, Family):
        return CustomFamily(given, Signal(covariates.schema, effects, outputs)(covariates.pilot()))
    family = FAMILIES[given](outputs, **stated)
    if family.outputs != outputs and any(e.function != 0 for e in effects.values()):
        raise DesignError(
            f"A {family.title} response with {family.outputs} classes needs a list of "
            f"{family.outputs} coefficients for each effect, and these have {outputs}.",
            "Write, say, effects={'x1': [1, 0, -1]}. The length of the lists sets the classes.",
        )
    return family


def _refuse_option(key: str, family: str | Family) -> None:
    if isinstance(family, Family):
        raise DesignError(
            f"{key} has no meaning for a family of your own, whose draw sets the noise.",
            "Leave it out, and change the draw or the effects.",
        )
    owners = " or ".join(name for name in FAMILIES if key in options_of(name))
    raise DesignError(
        f"{key} belongs to the {owners} family, not to {family}.",
        f"Leave it out, or give {' or '.join(f'{name}=' for name in FAMILIES[family].defaults)}.",
    )


def checked_snr(arguments: Mapping[str, Any], family: BaseFamily) -> float | None:
    """The signal-to-noise ratio, or None if the effects and the noise stand as they are given."""
    snr, error_variance = arguments["snr"], arguments["error_variance"]
    if snr is not None and snr != math.inf:
        snr = between("snr", snr, 0, error=DesignError)
    has_signal = not all(effect.is_zero for effect in arguments["effects"].values())
    noiseless = snr == math.inf or error_variance == 0
    if snr is not None and not has_signal:
        raise DesignError(
            "A design without effects has no signal-to-noise ratio.",
            "Leave snr out, and give error_variance= for a Gaussian response.",
        )
    if snr is not None and error_variance is not None:
        raise DesignError("snr and error_variance both set the noise.", "Give one of them.")
    if noiseless and not family.sets_noise:
        raise DesignError(
            f"snr cannot be infinite, since {family.a_response} is always random.",
            "Give a finite snr, or write the response yourself with ms.Family(draw=...).",
        )
    if noiseless and not has_signal:
        raise DesignError("Without effects and without noise, y is 0.", "Give one or the other.")
    if noiseless and arguments["errors"] is not None:
        raise DesignError("The design has errors=, and no noise.", "Leave one of the two out.")
    if family.sets_noise and snr is None and error_variance is None and has_signal:
        return 1.0
    return None if snr is None else float(snr)


def checked_range(pair: tuple[float, float]) -> tuple[float, float]:
    """The two quantiles between which curves are checked."""
    if (
        np.shape(pair) != (2,)
        or np.array(pair).dtype.kind not in "iuf"
        or not (0 <= pair[0] < pair[1] <= 1)
    ):
        raise DesignError(
            f"shape_range cannot be {pair!r}.", "Give two rising quantiles, such as (0.05, 0.95)."
        )
    return float(pair[0]), float(pair[1])


def check_views(observe: object, shuffle_columns: object) -> None:
    """Refuse wrong values of the two options that change what a method sees."""
    if observe is not None and not callable(observe):
        raise DesignError(
            f"observe cannot be {observe!r:.60}.", "Give a function f(rng, X, y) -> (X, y)."
        )
    if not isinstance(shuffle_columns, bool | np.bool_):
        raise DesignError(f"shuffle_columns cannot be {shuffle_columns!r}.", "Give True or False.")
