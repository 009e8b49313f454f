"""The things that can be true or selected: a variable, a pair of them, or a group."""

from collections.abc import Iterable, Mapping

import pandas as pd

from pytest_modelsel.arguments import one_of
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.errors import DesignError

Pair = tuple[str, str]

#: What an effect belongs to. A pair is an interaction.
Term = str | Pair

Groups = Mapping[str, tuple[str, ...]]


def members(term: Term) -> tuple[str, ...]:
    """The variables in a term."""
    return (term,) if isinstance(term, str) else term


def title(term: Term) -> str:
    """A term's name in a message."""
    return term if isinstance(term, str) else f"({term[0]}, {term[1]})"


def checked_term(key: object, schema: Schema) -> Term:
    """The variable or the pair that a key of ``effects`` names."""
    if not isinstance(key, tuple) or str(key) in schema.position:
        return _variable(key, schema)
    if len(key) != 2:
        raise DesignError(
            f"An interaction is between two variables, and {key!r} names {len(key)}.",
            "Write it as in effects={('x1', 'x2'): 0.5}.",
        )
    first, second = (_variable(name, schema) for name in key)
    if first == second:
        raise DesignError(
            f"{first} cannot interact with itself.",
            f"For a curve, give a function, as in effects={{{first!r}: np.square}}.",
        )
    return first, second


def checked_variables(names: object, schema: Schema) -> tuple[str, ...]:
    """One name or several, in column order."""
    several = isinstance(names, Iterable) and not isinstance(names, str)
    listed: Iterable[object] = names if several else [names]  # type: ignore[assignment]
    return schema.ordered({_variable(name, schema) for name in listed})


def checked_groups(groups: object, schema: Schema) -> Groups:
    """Groups that share no variable, and whose names cannot be taken for a variable's."""
    if not isinstance(groups, Mapping | pd.Series):
        raise DesignError(
            f"The groups must map names to lists of variables, and are a {type(groups).__name__}.",
            "Write, say, groups={'genes': ['x5', 'x6', 'x7']}.",
        )
    checked = {str(name): checked_variables(names, schema) for name, names in groups.items()}
    group_of: dict[str, str] = {}
    for group, names in checked.items():
        if not names:
            raise DesignError(f"The group {group} is empty.", "Give it variables, or remove it.")
        if group in schema.position and names != (group,):
            raise DesignError(
                f"{group} is the name of a group and of a variable.", "Rename the group."
            )
        for name in names:
            if group_of.setdefault(name, group) != group:
                raise DesignError(
                    f"{name} is in the groups {group_of[name]} and {group}, so selecting one "
                    "would select the other.",
                    "Put each variable in one group at most.",
                )
    return checked


def partition(groups: Groups, names: Iterable[str]) -> Groups:
    """The groups, and each other variable as its own, in the order of their first columns."""
    group_of = {name: group for group, held in groups.items() for name in held}
    every = (group_of.get(name, name) for name in names)
    return {group: groups.get(group, (group,)) for group in every}


def _variable(name: object, schema: Schema) -> str:
    return one_of("variable", str(name), schema.position, DesignError)
