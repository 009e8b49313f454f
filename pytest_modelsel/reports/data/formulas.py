"""A true effect as a formula, found by calling it on symbols."""

import ast
import warnings
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from pytest_modelsel.designs.effects import Effect
from pytest_modelsel.designs.source import code
from pytest_modelsel.designs.terms import Term, members

_OPERATORS: dict[str, ast.operator] = {
    "add": ast.Add(),
    "subtract": ast.Sub(),
    "multiply": ast.Mult(),
    "divide": ast.Div(),
    "power": ast.Pow(),
}
_COMPARISONS: dict[str, ast.cmpop] = {
    "less": ast.Lt(),
    "less_equal": ast.LtE(),
    "greater": ast.Gt(),
    "greater_equal": ast.GtE(),
    "equal": ast.Eq(),
    "not_equal": ast.NotEq(),
}

#: A longer formula tells a reader less than the function's name.
_MOST_STEPS = 300


def formula(term: Term, effect: Effect) -> str:
    """What a term adds to the signal, as in ``0.25 * log(x6 + 1)``; by output, if several."""
    each = [_written(members(term), part.function) for part in effect.by_output]
    return each[0] if len(each) == 1 else f"[{', '.join(each)}]"


def _written(names: tuple[str, ...], function: Any) -> str:
    if isinstance(function, Mapping):
        levels = (f"{size:g} * ({names[0]} == {code(k)})" for k, size in function.items() if size)
        return " + ".join(levels) or "0"
    if not callable(function):
        factors = names if function == 1 else [f"{function:g}", *names]
        return " * ".join(factors) if function else "0"
    try:
        with warnings.catch_warnings(action="ignore"):
            result = _symbol(function(*(_Symbol(ast.Name(name)) for name in names)))
    except Exception:  # the user's function needs real numbers
        name = code(function)
        return f"{name if name.isidentifier() else f'({name})'}({', '.join(names)})"
    is_condition = isinstance(result.node, ast.Compare)
    return f"({ast.unparse(result.node)})" if is_condition else ast.unparse(result.node)


class _Symbol(NDArrayOperatorsMixin):
    """Stands for an array, and records what NumPy is asked to do with it."""

    def __init__(self, node: ast.expr, steps: int = 0) -> None:
        if steps > _MOST_STEPS:
            raise TypeError("the formula is too long")
        self.node, self.steps = node, steps

    def __bool__(self) -> NoReturn:
        raise TypeError("a symbol has no truth value")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        return _applied(ufunc.__name__, inputs)

    def __array_function__(
        self, function: Callable[..., Any], types: Any, inputs: Any, options: Any
    ) -> Any:
        return NotImplemented if options else _applied(function.__name__, inputs)


def _symbol(value: Any) -> _Symbol:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value.item()
    if isinstance(value, _Symbol):
        return value
    if not isinstance(value, Real):
        raise TypeError(f"{type(value).__name__} has no place in a formula")
    size = _constant(abs(float(value)))
    return _Symbol(ast.UnaryOp(ast.USub(), size) if float(value) < 0 else size)


def _constant(size: float) -> ast.expr:
    for times in range(1, 13):
        if size == times * np.pi:
            pi = ast.Name("pi")
            return pi if times == 1 else ast.BinOp(ast.Name(str(times)), ast.Mult(), pi)
    return ast.Name(f"{size:g}")


def _applied(name: str, inputs: Any) -> _Symbol:
    symbols = [_symbol(value) for value in inputs]
    first, *rest = nodes = [symbol.node for symbol in symbols]
    node: ast.expr
    if name in _OPERATORS:
        node = ast.BinOp(first, _OPERATORS[name], rest[0])
    elif name in _COMPARISONS:
        node = ast.Compare(first, [_COMPARISONS[name]], rest)
    elif name == "negative":
        node = ast.UnaryOp(ast.USub(), first)
    elif name == "square":
        node = ast.BinOp(first, ast.Pow(), ast.Name("2"))
    else:
        node = ast.Call(ast.Name("abs" if name == "absolute" else name), nodes, [])
    return _Symbol(node, 1 + sum(symbol.steps for symbol in symbols))
