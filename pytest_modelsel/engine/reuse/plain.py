"""The values of facts as JSON, and back again to the last bit. Reading runs no code."""

import base64
from typing import Any

import numpy as np

from pytest_modelsel.engine.replication import StoredError, shared
from pytest_modelsel.errors import ModelselError
from pytest_modelsel.shapes.curve import Curve, Line

_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_CURVES = {kind.__name__: kind for kind in (Curve, Line)}


def encoded(value: Any) -> Any:
    """Raises a TypeError for a value that would not come back as it is."""
    kind = type(value)
    if value is None or kind in (bool, float, str):
        return value
    if kind is int:  # a set of variables can have more digits than JSON is allowed to read
        return ["int", hex(value)]
    if kind in _COLLECTIONS.values():
        return [kind.__name__, *map(encoded, value)]
    if kind is dict:
        return ["dict", *([encoded(key), encoded(item)] for key, item in value.items())]
    if kind in _CURVES.values():
        return [kind.__name__, encoded(vars(value))]
    if kind is StoredError and value.kind in _errors().values():
        return ["error", _name(value.kind), *value[1:]]
    if (kind is np.ndarray or isinstance(value, np.generic)) and value.dtype.kind in "biuf":
        shape = value.shape if kind is np.ndarray else None
        return ["array", value.dtype.str, shape, base64.b64encode(value.tobytes()).decode()]
    raise TypeError(f"a value of type {kind.__name__} cannot be stored")


def decoded(plain: Any) -> Any:
    """The value that `encoded` was given."""
    if not isinstance(plain, list):
        return plain
    tag, *parts = plain
    if tag == "int":
        return int(parts[0], 16)
    if tag == "dict":
        return {decoded(key): decoded(item) for key, item in parts}
    if tag == "error":
        return shared(StoredError(_errors()[parts[0]], *parts[1:]))
    if tag == "array":
        dtype, shape, text = parts
        numbers = np.frombuffer(base64.b64decode(text), dtype)
        return numbers[0] if shape is None else numbers.reshape(shape).copy()
    if tag in _CURVES:
        curve = object.__new__(_CURVES[tag])
        vars(curve).update(decoded(parts[0]))
        return curve
    return _COLLECTIONS[tag](map(decoded, parts))


def _errors() -> dict[str, type[ModelselError]]:
    kinds = [ModelselError]
    for kind in kinds:
        kinds += kind.__subclasses__()
    return {_name(kind): kind for kind in kinds}


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"
