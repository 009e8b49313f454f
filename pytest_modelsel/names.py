"""The names outside itself that a piece of code uses."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from types import CodeType
from typing import NamedTuple

_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_ENCLOSED = ("LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_ADDING = frozenset({"add", "append", "extend", "setdefault", "update"})

#: A variable, and the attributes taken from it at once: ("np", "linalg", "solve").
Dotted = tuple[str, ...]


class Names(NamedTuple):
    """What some code, with the functions defined in it, reads, assigns and imports."""

    globals: tuple[Dotted, ...]
    enclosed: tuple[Dotted, ...]
    assigned: tuple[str, ...]
    #: The variables and attributes to which it adds: an item, or with ``+=``.
    filled: tuple[str, ...]
    #: The module, the names taken from it, and the number of leading dots.
    imports: tuple[tuple[str, tuple[str, ...], int], ...]


@lru_cache(maxsize=20_000)
def names_in(code: CodeType) -> Names:
    """Each of them once, in the order of first use."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    read_globals: list[Dotted] = []
    enclosed: list[Dotted] = []
    filled = list(_filled(steps))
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
        filled += inner.filled
        imports += inner.imports
    return Names(
        tuple(dict.fromkeys(read_globals)),
        tuple(dict.fromkeys(dotted for dotted in enclosed if dotted[0] in code.co_freevars)),
        tuple(dict.fromkeys(assigned)),
        tuple(dict.fromkeys(filled)),
        tuple(dict.fromkeys(imports)),
    )


def _filled(steps: list[dis.Instruction]) -> Iterator[str]:
    item_stores = {_start(step) for step in steps if step.opname == "STORE_SUBSCR"}
    for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname in _GLOBAL + _ENCLOSED + _ATTRIBUTE:
            gets_item = _start(step) in item_stores
            calls_adding = after.opname in _ATTRIBUTE and after.argval in _ADDING
            is_augmented = step.opname == "LOAD_ATTR" and before.opname == "COPY"  # a.b += 1
            if gets_item or calls_adding or is_augmented:
                yield step.argval


def _start(step: dis.Instruction) -> object:
    """Where its expression begins in the source: in ``a[k] = v``, at `a` for the store too."""
    return step.positions and (step.positions.lineno, step.positions.col_offset)
