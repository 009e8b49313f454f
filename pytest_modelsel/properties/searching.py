"""Searching the seeded data sets of a design for one on which two fits differ."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from pytest_modelsel import covariates
from pytest_modelsel.designs.design import Design
from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.errors import InputError, MethodError, ModelselError
from pytest_modelsel.properties.changes import Case, Later, NothingToChangeError
from pytest_modelsel.properties.comparing import Comparer, Pair
from pytest_modelsel.properties.examples import Example
from pytest_modelsel.properties.invariances import REPEATABLE, Invariance


@cache
def built_in(name: str) -> list[Design]:
    """Effects of graded strength, so that some variable is always near to being selected."""
    family = FAMILIES[name]
    effects: dict[str, object] = {"x1": 0.7, "x2": -0.35, "x4": 0.25, "x6": np.log, "x8": 0.5}
    if family.probabilities and family.allows_outputs:  # an effect for each class
        effects = {"x1": [0.7, 0, -0.7], "x2": [0, 0.35, 0], "x4": [0.25, 0, 0], "x8": [0, 0, 0.5]}
    columns = (
        covariates.normal(5, covariates.ar1(0.5))
        + covariates.uniform(2, 0.5, 4)
        + covariates.binary(1)
    )
    design = Design(columns, effects, family=name)  # type: ignore[arg-type]
    # The other families need more rows for their likelihood to have a maximum.
    return [design.replace(n=n) for n in ((40, 70, 100) if family.continuous else (100, 150))]


def cases(invariance: Invariance, designs: list[Design], seed: int, count: int) -> Iterator[Case]:
    """The designs take turns."""
    rng = np.random.default_rng(seed)
    for k in range(count):
        yield invariance.case(Example.of(designs[k % len(designs)].draw(seed, k)), rng)


def search(comparer: Comparer, invariance: Invariance, tried: Iterable[Case]) -> Pair | None:
    """The first fault. Raises if too few cases could be compared to say that there is none."""
    problems: list[ModelselError] = []
    compared: list[Pair] = []
    refused: Pair | None = None
    for case in tried:
        try:
            pair = comparer.pair(invariance, case)
        except (MethodError, NothingToChangeError) as problem:
            problems.append(problem)
            continue
        if pair.kind(comparer.precision):
            pair = comparer.unrepeatable(pair) or pair
        if pair.case.change.new_input and isinstance(pair.second, ModelselError):
            refused = refused or pair
        elif comparer.is_fault(pair):
            return pair
        else:
            compared.append(pair)
        # To raise on weights or on a sparse X is a fault only in a method that takes them at all.
        if refused and compared:
            return refused
    if refused:
        raise _takes_no_such_input(refused)
    count = len(problems) + len(compared)
    problems += _without_evidence(compared, comparer.precision)
    if 2 * len(problems) > count:
        first = problems[0]
        raise type(first)(
            f"{invariance} cannot be checked: {len(problems)} of {count} data sets gave "
            f"nothing to compare.\n{first.cause}",
            first.remedy,
        ) from first.__cause__
    # Two fits in a row cannot show what a method keeps from fits to other data.
    return comparer.refitted(compared[0], Later()) if invariance is REPEATABLE else None


def _without_evidence(compared: list[Pair], precision: float) -> Iterator[ModelselError]:
    """An error for each pair that shows no fault, and could not have shown one."""
    # Fits that did not converge are evidence only as long as all of them agree.
    doubted = any(pair.unsettled and pair.kind(precision) for pair in compared)
    for pair in compared:
        first = pair.first
        if doubted and pair.unsettled:
            yield MethodError(
                f"Some fits differ, and the method warned: {pair.unsettled}",
                "Allow the solver more iterations, or give a design= that it can fit.",
            )
        elif not first.call.example.test_block.size and first.only_numbers and not first.numbers:
            yield InputError(
                "The method kept every variable, and its predictions cannot be compared, since "
                "the change recodes y or leaves no row that can be recognised.",
                "Only multiply or shift y, and keep the labels of the rows.",
            )


def _takes_no_such_input(pair: Pair) -> InputError:
    assert isinstance(pair.second, ModelselError)
    error = InputError(
        f"{pair.invariance} cannot be checked: the method failed whenever it was given "
        f"{pair.case.change.new_input}.\n{pair.second.cause}",
        "If it is meant to take that, fix it. If not, leave this invariance out.",
    )
    error.__cause__ = pair.second.__cause__
    return error
