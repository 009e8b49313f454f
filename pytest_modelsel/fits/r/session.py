"""The one R of this process, which starts when it is first needed."""

import atexit
import os
import re
import shutil
import signal
import threading
import warnings
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import InputError

_SOURCES = ("session.R", "models.R", "inference.R")
_LAST_LINES, _LINE_WIDTH = 8, 200
_NOT_CONVERGED = re.compile("converge|numerically 0")

#: R can do one thing at a time.
_lock = threading.RLock()


class RError(Exception):
    """An error in R, with R's own message."""


class RWarning(UserWarning):
    """A warning from R, with R's own message."""


class RConvergenceWarning(RWarning):
    """R warned that a fit did not converge, or that the classes are separated."""


class Reply(NamedTuple):
    """The outcome of a call in R. `error` is empty if there was none."""

    value: Any
    error: str
    warnings: list[str]
    printed: str

    def warn(self) -> None:
        """Raise R's warnings in Python, where the user's filters apply to them."""
        for text in self.warnings:
            kind = RConvergenceWarning if _NOT_CONVERGED.search(text) else RWarning
            warnings.warn(text, kind, stacklevel=2)

    def report(self) -> str:
        """The error, and the end of what was printed before it."""
        lines = [line for line in self.printed.splitlines() if line.strip()][-_LAST_LINES:]
        shown = "".join(f"\n    {line[:_LINE_WIDTH]}" for line in lines)
        return f"{self.error[:2000]}\nThe last that R printed:{shown}" if lines else self.error


def attempt(function: str, *arguments: Any) -> Reply:
    """Call one of the functions in our R files. Only a package that is missing raises."""
    with _lock:
        ours = _functions()
        reply = ours["guarded"](ours[function], *map(_to_r, arguments))
        if len(reply) == 1:
            return Reply(reply[0], "", [], "")
        value, error, package, warned, printed = reply
        if len(package):
            raise InputError(
                f"The R package {package[0]} is not installed.",
                f'In R, run install.packages("{package[0]}").',
            )
        text = raw(printed).decode(errors="replace")
        return Reply(value, "".join(error), list(warned), text)


def call(function: str, *arguments: Any) -> Any:
    """The value of one of the functions in our R files. Its warnings and output are dropped."""
    with _lock:
        ours, console = _functions(), _console()
        # Unlike R's sink(), this costs nothing while nothing is printed.
        before = console.consolewrite_print, console.consolewrite_warnerror
        console.consolewrite_print = console.consolewrite_warnerror = lambda text: None
        try:
            value, *error = ours["quietly"](ours[function], *map(_to_r, arguments))
        finally:
            console.consolewrite_print, console.consolewrite_warnerror = before
        if error:
            raise RError(error[0][0])
        return value


def has_started() -> bool:
    """Whether this process has used R."""
    return _functions.cache_info().currsize > 0


def is_null(value: Any) -> bool:
    """Whether this is R's NULL."""
    return bool(value.typeof == _rpy2().RTYPES.NILSXP)


def numbers(vector: Any) -> Floats:
    """A copy of a vector of doubles, or of a matrix's columns one after the other."""
    return matrix(vector).ravel(order="F") if len(vector) else np.empty(0)


def raw(vector: Any) -> bytes:
    """A copy of a raw vector."""
    return np.asarray(vector).tobytes() if len(vector) else b""


def matrix(value: Any) -> Floats:
    """A copy of a matrix of doubles."""
    return np.array(value, dtype=float)


@cache
def _console() -> Any:
    from rpy2.rinterface_lib import callbacks

    return callbacks


def _to_r(value: Any) -> Any:
    """Text becomes a character vector and never code; a tuple becomes a list."""
    r = _rpy2()
    if value is None:
        return r.NULL
    if isinstance(value, np.ndarray):
        if not value.size:
            return r.NULL
        flat = np.ascontiguousarray(value, dtype=float).ravel()
        return r.FloatSexpVector.from_memoryview(memoryview(flat.data))
    if isinstance(value, bytes):
        return r.ByteSexpVector.from_memoryview(memoryview(value))
    if isinstance(value, list):
        return r.StrSexpVector(value)
    if isinstance(value, tuple):
        return r.ListSexpVector([_to_r(item) for item in value])
    return value


@cache
def _functions() -> dict[str, Any]:
    r = _rpy2()
    # Our functions must not find what the user's code puts in the global environment.
    scope = r.baseenv["new.env"](parent=r.baseenv["as.environment"]("package:stats"))
    for name in _SOURCES:
        r.baseenv["eval"](r.parse(files(__package__).joinpath(name).read_text("utf-8")), scope)
    return {name: scope[name] for name in scope}


@cache
def _rpy2() -> Any:
    libraries = os.environ.get("LD_LIBRARY_PATH")
    try:
        # rpy2 warns of each environment variable that R sets.
        with warnings.catch_warnings(action="ignore"):
            from rpy2 import rinterface
            from rpy2.rinterface_lib import embedded

            if not embedded.isinitialized():
                _start(rinterface)
    except Exception as error:
        raise _not_installed(error) from None
    finally:
        # With R's value, a Python started later, such as a worker, can load the wrong libpython.
        os.environ.pop("LD_LIBRARY_PATH", None)
        os.environ.update({} if libraries is None else {"LD_LIBRARY_PATH": libraries})
    return rinterface


def _start(rinterface: Any) -> None:
    from rpy2.rinterface_lib import openrlib

    on_interrupt = signal.getsignal(signal.SIGINT)
    rinterface.initr(interactive=False)
    with suppress(ValueError, TypeError):  # only the main thread has handlers
        signal.signal(signal.SIGINT, on_interrupt)
    # R calls rpy2 back as it works, and Ctrl-C or a time limit that arrives there is lost.
    openrlib.rlib.ptr_R_ProcessEvents = openrlib.ffi.NULL
    atexit.register(shutil.rmtree, rinterface.baseenv["tempdir"]()[0], ignore_errors=True)


def _not_installed(error: Exception) -> InputError:
    install_r = "Install R 4.0 or later (on Debian or Ubuntu: apt install r-base-dev)"
    if isinstance(error, ModuleNotFoundError) and str(error.name).startswith("rpy2"):
        return InputError(
            "ms.R needs rpy2, which is not installed.",
            f"{install_r}, and then run: pip install 'pytest-modelsel[r]'",
        )
    return InputError(
        f"rpy2 could not start R ({type(error).__name__}: {error}).",
        f"{install_r}, and put it on the PATH or set R_HOME. If R is there, rpy2 may be too new "
        "for it: pip install 'rpy2-rinterface<3.6.6'. To see what rpy2 finds, run: "
        "python -m rpy2.situation",
    )
