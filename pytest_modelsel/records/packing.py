"""Dataclasses as built-in types, which is all that can travel from an xdist worker."""

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any


def packed(value: Any) -> Any:
    """The value, with each dataclass in it as a pair of its class's name and its fields."""
    if is_dataclass(value):
        return {"class": type(value).__name__, "items": packed(vars(value))["items"]}
    if isinstance(value, dict):
        return {"class": "dict", "items": {key: packed(item) for key, item in value.items()}}
    if isinstance(value, list):
        return [item if type(item) is float else packed(item) for item in value]
    if isinstance(value, str):  # xdist cannot send a lone surrogate, as in a file's name
        return value.encode(errors="backslashreplace").decode()
    return float(value) if isinstance(value, float) else value  # NumPy's floats do not travel


def unpacked(value: Any, classes: Mapping[str, Any]) -> Any:
    """The inverse of `packed`, given the dataclasses by name."""
    if isinstance(value, dict):
        items = {key: unpacked(item, classes) for key, item in value["items"].items()}
        return items if value["class"] == "dict" else classes[value["class"]](**items)
    if isinstance(value, list):
        return [item if type(item) is float else unpacked(item, classes) for item in value]
    return value
