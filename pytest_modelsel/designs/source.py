"""Writing the arguments of a design as Python code, for a user to paste."""

import ast
import inspect
import linecache
import math
from collections.abc import Mapping
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.shapes import Feature


def call(function: str, /, *arguments: object, **keywords: object) -> str:
    """The code of a call, without the keywords that are None."""
    given = {key: value for key, value in keywords.items() if value is not None}
    return f"{function}({', '.join([*map(code, arguments), *assignments(given)])})"


def assignments(keywords: Mapping[str, object]) -> list[str]:
    """Each keyword with its value, as in a call."""
    return [f"{key}={code(value)}" for key, value in keywords.items()]


def code(value: Any) -> str:
    """An expression for a value, where ``ms``, ``np`` and the user's own names are defined."""
    if isinstance(value, np.generic | np.ndarray | pd.Index):
        return code(value.tolist())
    if isinstance(value, pd.DataFrame):
        return code(value.to_numpy())
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, Mapping | pd.Series):
        return "{" + ", ".join(f"{code(key)}: {code(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(code, value))}]"
    if isinstance(value, tuple):
        return f"({code(value[0])},)" if len(value) == 1 else f"({', '.join(map(code, value))})"
    if isinstance(value, Feature):
        return f"ms.shapes.{value!r}"
    if type(value).__module__.startswith("pytest_modelsel."):
        return str(value.source)
    if type(value).__module__.startswith("scipy.stats"):
        return _distribution(value)
    return _function(value) if callable(value) else repr(value)


def _distribution(value: Any) -> str:
    if hasattr(value, "dist"):
        return call(f"scipy.stats.{value.dist.name}", *value.args, **value.kwds)
    return f"scipy.stats.{getattr(value, 'name', value)}"


def _function(function: Any) -> str:
    if isinstance(function, partial):
        return call("functools.partial", function.func, *function.args, **function.keywords)
    name = getattr(function, "__name__", None)
    if name is None:
        return " ".join(repr(function).split())
    if getattr(np, name, None) is function:
        return f"np.{name}"
    if isinstance(function, FunctionType) and name == "<lambda>":
        return _lambda(function)
    return str(name)


def _lambda(function: FunctionType) -> str:
    """The text of a lambda, with the values that it took from the code around it."""
    node = _find_lambda(function)
    if node is None:
        return f"lambda {', '.join(inspect.signature(function).parameters)}: ..."
    node.args.defaults = [ast.Name(code(value)) for value in function.__defaults__ or ()]
    enclosed = inspect.getclosurevars(function).nonlocals
    for name in ast.walk(node.body):
        if isinstance(name, ast.Name) and _is_plain(value := enclosed.get(name.id)):
            name.id = f"({value})" if code(value).startswith("-") else code(value)
    return ast.unparse(node)


def _is_plain(value: object) -> bool:
    return isinstance(value, int | float | str | np.generic)


def _find_lambda(function: FunctionType) -> ast.Lambda | None:
    """The innermost lambda in the function's file whose body holds all of its instructions."""
    compiled = function.__code__
    try:
        tree = ast.parse("".join(linecache.getlines(compiled.co_filename)))
    except SyntaxError:  # a notebook's cell may hold more than Python
        return None
    starts = [
        (line, column)
        for line, _, column, end in compiled.co_positions()
        if line is not None and column is not None and end
    ]

    def holds_instructions(node: ast.Lambda) -> bool:
        first = node.body.lineno, node.body.col_offset
        last = node.body.end_lineno or 0, node.body.end_col_offset or 0
        return node.lineno == compiled.co_firstlineno and all(first <= at < last for at in starts)

    found = [n for n in ast.walk(tree) if isinstance(n, ast.Lambda) and holds_instructions(n)]
    return found[-1] if found and (starts or len(found) == 1) else None


def brief(value: Any) -> str:
    """A short text for a value, the same in every process."""
    if isinstance(value, Mapping) and len(value) > 8:
        first = ", ".join(f"{key!r}: {value[key]!r}" for key in list(value)[:3])
        return f"{{{first}, and {len(value) - 3} more}}"
    if type(value).__module__.startswith("scipy.stats"):
        return _distribution(value).removeprefix("scipy.stats.")
    if callable(value) and not type(value).__module__.startswith("pytest_modelsel."):
        return str(getattr(value, "__name__", type(value).__name__))
    return repr(value.item() if isinstance(value, np.generic) else value)
