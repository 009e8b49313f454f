"""Writing the arguments of a design as Python code, for a user to paste."""

import ast
import inspect
import linecache
import math
import sys
from collections.abc import Mapping
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.shapes import Feature

_PLAIN = (int, float, str, np.generic, type(None))

#: A longer list or array, in a function that uses it, is left as its name.
_MOST_VALUES = 100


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
        with np.printoptions(floatmode="unique"):  # a polynomial would round its coefficients
            return " ".join(repr(function).split())
    for module in ("numpy", "scipy.special"):
        if getattr(sys.modules.get(module), name, None) is function:
            return f"{module.replace('numpy', 'np')}.{name}"
    if type(owner := getattr(function, "__self__", None)).__module__.startswith("scipy.stats"):
        return f"{_distribution(owner)}.{name}"
    if not isinstance(function, FunctionType) or not (name == "<lambda>" or function.__closure__):
        return str(name)
    # The name of an inner function would not say which values it took from the outer one.
    if node := _find_lambda(function):
        return _with_values(node, function)
    if name == "<lambda>":
        return f"lambda {', '.join(inspect.signature(function).parameters)}: ..."
    return str(name)


def _with_values(node: ast.Lambda, function: FunctionType) -> str:
    """The text of a lambda, with the values that it took from the code around it."""
    enclosed = inspect.getclosurevars(function).nonlocals
    inner = list(ast.walk(node.body))
    names = [each for each in inner if isinstance(each, ast.Name)]
    rebound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    rebound |= {each.arg for each in inner if isinstance(each, ast.arg)}
    for name in names:
        if name.id in rebound or enclosed.get(name.id, function) is function:
            continue  # it is the lambda's own, or a global, or the function itself
        if text := _exact(enclosed[name.id]):
            name.id = f"({text})" if text.startswith(("-", "lambda")) else text
    node.args.defaults = [ast.Name(_exact(x) or code(x)) for x in function.__defaults__ or ()]
    for k, argument in enumerate(node.args.kwonlyargs):
        argument.annotation = None
        if text := _exact((function.__kwdefaults__ or {}).get(argument.arg, ...)):
            node.args.kw_defaults[k] = ast.Name(text)
    for argument in (*node.args.posonlyargs, *node.args.args):
        argument.annotation = None
    return ast.unparse(node)


def _exact(value: Any) -> str | None:
    """Code that gives an equal value of the same kind, if the value is small and has such code."""
    if isinstance(value, np.ndarray):
        return f"np.array({code(value)})" if value.size <= _MOST_VALUES else None
    if type(value) in (list, tuple, dict):
        items = list(value.values() if isinstance(value, dict) else value)
        plain = len(items) <= _MOST_VALUES and all(isinstance(x, _PLAIN) for x in items)
        return code(value) if plain else None
    is_function = callable(value) and hasattr(value, "__name__")
    return code(value) if isinstance(value, _PLAIN) or is_function else None


def _find_lambda(function: FunctionType) -> ast.Lambda | None:
    """The innermost lambda, or function of one expression, that holds all of its instructions."""
    compiled = function.__code__
    try:
        tree = ast.parse("".join(linecache.getlines(compiled.co_filename)))
    except SyntaxError:  # a notebook's cell may hold more than Python
        return None
    here = [n for n in ast.walk(tree) if getattr(n, "lineno", 0) == compiled.co_firstlineno]
    if compiled.co_name != "<lambda>":
        for node in here:
            match node:
                case ast.FunctionDef(body=[ast.Return(value=ast.expr() as value)]):
                    return ast.Lambda(node.args, value)
        return None
    starts = [
        (line, column)
        for line, _, column, end in compiled.co_positions()
        if line is not None and column is not None and end
    ]

    def holds_instructions(node: ast.Lambda) -> bool:
        first = node.body.lineno, node.body.col_offset
        last = node.body.end_lineno or 0, node.body.end_col_offset or 0
        return all(first <= at < last for at in starts)

    found = [n for n in here if isinstance(n, ast.Lambda) and holds_instructions(n)]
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
