"""The names outside itself that a piece of code uses."""

import dis
from functools import lru_cache
from itertools import takewhile
from types import CodeType
from typing import NamedTuple

_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_ENCLOSED = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")

#: A variable, and the attributes taken from it at once: ("np", "linalg", "solve").
Dotted = tuple[str, ...]


class Names(NamedTuple):
    """What some code, with the functions defined in it, reads, assigns and imports."""

    globals: tuple[Dotted, ...]
    enclosed: tuple[Dotted, ...]
    assigned: tuple[str, ...]
    #: The module, the names taken from it, and the number of leading dots.
    imports: tuple[tuple[str, tuple[str, ...], int], ...]


@lru_cache(maxsize=20_000)
def names_in(code: CodeType) -> Names:
    """Each of them once, in the order of first use."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    read_globals: list[Dotted] = []
    enclosed: list[Dotted] = []
    assigned, imports = [], []
    for i, step in enumerate(steps):
        if step.opname in _GLOBAL + _ENCLOSED:
            following = (steps[k] for k in range(i + 1, len(steps)))
            attributes = takewhile(lambda later: later.opname in _ATTRIBUTE, following)
            dotted = step.argval, *(attribute.argval for attribute in attributes)
            (read_globals if step.opname in _GLOBAL else enclosed).append(dotted)
            if steps[i + len(dotted)].opname == "STORE_ATTR":
                assigned.append(step.argval)
        elif step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
            assigned.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            imports.append((step.argval, steps[i - 1].argval or (), steps[i - 2].argval))
    for inner in (names_in(const) for const in code.co_consts if type(const) is CodeType):
        read_globals += inner.globals
        enclosed += inner.enclosed
        assigned += inner.assigned
        imports += inner.imports
    return Names(
        tuple(dict.fromkeys(read_globals)),
        tuple(dict.fromkeys(dotted for dotted in enclosed if dotted[0] in code.co_freevars)),
        tuple(dict.fromkeys(assigned)),
        tuple(dict.fromkeys(imports)),
    )
