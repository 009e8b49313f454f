"""The versions of the software behind a result."""

import platform
from functools import cache
from importlib.metadata import version

_PACKAGES = ("pytest-modelsel", "numpy", "scipy", "pandas", "scikit-learn", "statsmodels")


@cache
def versions() -> dict[str, str]:
    """Python's version, and those of the packages that draw and fit."""
    return {"Python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
