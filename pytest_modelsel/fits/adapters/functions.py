"""Finding a model's prediction functions, by what it offers and never by its package."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Design
from pytest_modelsel.designs.families import BaseFamily
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.fresh import pipeline_steps
from pytest_modelsel.fits.signatures import parameters
from pytest_modelsel.fits.statement import Predictor

#: Keywords that make `predict` leave out its last transformation.
_MARGIN_KEYWORDS = {"output_margin": True, "raw_score": True, "prediction_type": "RawFormulaVal"}

#: Prediction functions by their role in a `Statement`.
Functions = dict[str, Predictor | None]


def of_mean(model: Any, design: Design) -> Functions:
    """The functions of a model of any response but a survival time."""
    family = design.truth.family
    if not is_classifier(model):
        margin = None if family.identity_link else find(model, any_margin)
        return {"mean": offered(model, "predict"), "margin": margin}
    classes = _checked_classes(model, family)
    probabilities, margin = offered(model, "predict_proba"), find(model, any_margin)
    if _replaces_probabilities(model):
        margin = None
    if not probabilities and len(classes) <= 2:
        margin = margin or find(model, linear_form)
    if margin and len(classes) == 2 and _numbers(classes).argmax() == 0:
        margin = _negated(margin)  # it is that of the second class, here the lower one
    mean = probabilities and _from_probabilities(probabilities, _numbers(classes), design)
    if family.identity_link or family.log_link:
        return {"output": margin or mean}
    if family.has_ordered_classes and probabilities:
        return {"mean": mean, "link": _cumulative_logit(probabilities, classes, design.n)}
    if len(classes) > 2 and not family.probabilities:  # a margin for each class is not one link
        return {"mean": mean, "output": margin}
    return {"mean": mean, "margin": margin}


def is_classifier(model: Any) -> bool:
    """Whether the model's `predict` gives class labels."""
    return bool(_classes(model)) or hasattr(model, "predict_proba")


def offered(model: Any, name: str) -> Predictor | None:
    """A model's method of this name, if it has one."""
    method = getattr(model, name, None)
    return Predictor(name, method) if callable(method) else None


def last_step(model: Any) -> tuple[list[Any], Any]:
    """The steps that prepare X, and the model at the end of a pipeline or a search."""
    # Any other model with a best_estimator_ or with steps may mean something else by them.
    if hasattr(model, "cv_results_"):
        model = getattr(model, "best_estimator_", model)
    if not (steps := pipeline_steps(model)):
        return [], model
    before, last = last_step(steps[-1][1])
    # Not as a slice, which calls itself unfitted if its last step has nothing to learn.
    return [step for _, step in steps[:-1] if hasattr(step, "transform")] + before, last


def prepared(steps: list[Any], X: Any) -> Any:
    """X as it reaches the model after these steps."""
    for step in steps:
        X = step.transform(X)
    return X


def find(model: Any, finder: Callable[[Any], Predictor | None]) -> Predictor | None:
    """Look for a function on the last step of a model, where a pipeline may hide it."""
    steps, last = last_step(model)
    if (found := finder(last)) is None or not steps:
        return found
    call = found.call
    return Predictor(found.name, lambda X: call(prepared(steps, X)))


def any_margin(model: Any) -> Predictor | None:
    """The model's own linear predictor."""
    named = offered(model, "linear_predictor") or offered(model, "decision_function")
    return named or keyword_margin(model)


def keyword_margin(model: Any) -> Predictor | None:
    """`predict`, asked to leave out its last transformation."""
    if not callable(predict := getattr(model, "predict", None)):
        return None
    for key in _MARGIN_KEYWORDS.keys() & set(parameters(predict)):
        value = _MARGIN_KEYWORDS[key]
        return Predictor(f"predict({key}={value!r})", partial(predict, **{key: value}))
    return None


def linear_form(model: Any) -> Predictor | None:
    """The columns times the model's coefficients; of a path of them, the last."""
    if (coef := getattr(model, "coef_", None)) is None:
        return None
    intercept = getattr(model, "intercept_", 0.0)
    return Predictor(
        "coef_", lambda X: np.asarray(X) @ coef.reshape(X.shape[1], -1)[:, -1] + intercept
    )


def _replaces_probabilities(model: Any) -> bool:
    """Whether a subclass in another package has its own `predict_proba`, and inherits the margin.

    The two may then be of different models, as when the subclass transforms X.
    """
    package = None
    for kind in type(model).__mro__:
        if "decision_function" in vars(kind):
            return package not in (None, kind.__module__.partition(".")[0])
        if "predict_proba" in vars(kind):
            package = package or kind.__module__.partition(".")[0]
    return False


def _classes(model: Any) -> list[Any]:
    found = getattr(model, "classes_", None)
    return [] if found is None else list(found)


def _checked_classes(model: Any, family: BaseFamily) -> list[Any]:
    kind, classes = type(model).__name__, _classes(model) or list(range(family.classes or 2))
    if len(classes) < 2:
        raise FitError(
            f"{kind} was fitted on a single class.",
            "Use a larger n, or a prevalence nearer 0.5.",
        )
    numeric = family.identity_link or family.log_link or family.survival
    if len(classes) > (family.classes or (2 if numeric else np.inf)):
        raise FitError(
            f"{kind} is a classifier of {len(classes)} classes, and the design has "
            f"{family.a_response}.",
            'Use a model for that response, or a design with family="multinomial".',
        )
    return classes


def _numbers(classes: list[Any]) -> Floats:
    try:
        return np.array(classes, dtype=float)
    except ValueError:
        raise FitError(
            f"The model's classes are {classes}, and those of y are numbers.",
            "Say which is which: return ms.Fit(predict=lambda X: model.predict_proba(X)[:, 1]) if "
            "the second class is y = 1.",
        ) from None


def _negated(found: Predictor) -> Predictor:
    return Predictor(f"{found.name}, negated", lambda X: np.negative(found.call(X)))


def _from_probabilities(found: Predictor, labels: Floats, design: Design) -> Predictor:
    """The mean of y; where y has several classes without an order, the probability of each."""

    def mean(X: Any) -> Any:
        probabilities = np.asarray(found.call(X))
        if probabilities.ndim == 1 or probabilities.shape[1] == 1:
            return probabilities
        if not design.truth.family.probabilities:
            return probabilities @ labels
        if design.outputs == 1:
            return probabilities[:, labels.argmax()]
        every = np.zeros((len(probabilities), design.outputs))
        every[:, labels.astype(int)] = probabilities  # the training rows may lack a class
        return every

    return Predictor(found.name, mean)


def _cumulative_logit(found: Predictor, classes: list[Any], n: int) -> Predictor:
    """The logit of exceeding a class, averaged over the classes.

    With proportional odds it is the model's linear predictor, whatever its thresholds are.
    """
    order = _numbers(classes).argsort()

    def link(X: Any) -> Any:
        probabilities = np.asarray(found.call(X), dtype=float)[:, order]
        below = probabilities.cumsum(axis=1)[:, :-1]
        above = probabilities[:, ::-1].cumsum(axis=1)[:, -2::-1]
        # A tree's exact 0 counts as half an observation.
        below, above = (np.where(p > 0, p, 0.5 / n) for p in (below, above))
        return np.log(above / below).mean(axis=1)

    return Predictor(f"{found.name}, as cumulative logits", link)
