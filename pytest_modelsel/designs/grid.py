"""Several designs that stand where one design does."""

import inspect
import math
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set, Sized
from functools import cached_property, partial
from itertools import islice
from typing import Any, overload

import numpy as np
import pandas as pd

from pytest_modelsel.designs.design import KEYWORDS, Design
from pytest_modelsel.designs.source import assignments, brief, code
from pytest_modelsel.errors import DesignError, choose_from, listing

MOST_DESIGNS = 100_000

_FORMS = (
    "Write ms.Grid(ms.designs.binder, n=[200, 500]), ms.Grid(design, snr=[1, 4]), "
    "ms.Grid([first, second]) or ms.Grid({'name': first})."
)


class Grid(Sequence[Design]):
    """A sequence of designs, each of which is made when it is first needed.

    A claim on a grid must hold on every design.

    Parameters
    ----------
    designs : callable, Design, list of designs, or mapping of names to designs
        A function is called with each combination of the keywords. In a design, or in each of
        several, the combination is replaced.
    **keywords : list
        The values of each keyword. The last keyword changes fastest. A value that is not a list
        holds for all of the designs.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> grid = ms.Grid(ms.designs.binder, n=[200, 500], snr=[0.25, 1, 4])
    >>> len(grid), grid[1], grid.label(1)
    (6, binder(n=200, snr=1), 'n=200, snr=1')
    >>> ms.Grid({"small": grid[0], "large": grid[3]})["large"]
    binder(n=500, snr=0.25)
    """

    def __init__(
        self,
        designs: Callable[..., Design] | Design | Iterable[Design] | Mapping[Any, Design],
        /,
        **keywords: Any,
    ) -> None:
        self._values = {key: _values(key, values) for key, values in keywords.items()}
        self._made: dict[int, Design] = {}
        self._names: list[str] | None = None
        self._function: Callable[..., Design] | None = None
        self._bases: Sequence[Design] = ()
        if isinstance(designs, Design):
            self._bases = [designs]
        elif callable(designs):
            self._function = designs
            _check_call(designs, keywords)
        elif isinstance(designs, Mapping):
            self._bases, self._names = _listed(designs.values()), _distinct(map(str, designs))
        else:
            self._bases = designs if isinstance(designs, Grid) else _listed(designs)
        self._several = self._function is None and not isinstance(designs, Design)
        self._shape = [len(self._bases) or 1, *map(len, self._values.values())]
        _check_size(math.prod(self._shape))
        if keywords:
            for base in islice(self._bases, 1 if isinstance(designs, Grid) else None):
                _check_keywords(keywords, base.keywords, repr(base))

    def __len__(self) -> int:
        return math.prod(self._shape)

    @overload
    def __getitem__(self, key: int | str) -> Design: ...

    @overload
    def __getitem__(self, key: slice) -> "Grid": ...

    def __getitem__(self, key: int | str | slice) -> "Design | Grid":
        if isinstance(key, slice):
            return Grid({self.label(i): self[i] for i in range(len(self))[key]})
        i = self.position(key) if isinstance(key, str) else range(len(self))[key]
        if i not in self._made:
            self._made[i] = self._make(i)
        return self._made[i]

    def __repr__(self) -> str:
        if self._several:
            labels = map(self._base_label, range(len(self._bases)))
            start = f"[{listing(labels, most=3)}]"
        else:
            start = brief(self._function or self._bases[0])
        axes = (f"{key}=[{listing(texts, most=6)}]" for key, texts in self._texts.items())
        return f"Grid({', '.join([start, *axes])})"

    def label(self, i: int) -> str:
        """A short name for a design, which no other in the grid has.

        Parameters
        ----------
        i : int
            The design's position.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.Grid(ms.designs.davey, n=[100, 400]).label(1)
        'n=400'
        """
        base, places = self._places(i)
        parts = [f"{key}={self._texts[key][place]}" for key, place in places.items()]
        if self._several:
            parts.insert(0, self._base_label(base))
        return ", ".join(parts) or repr(self[i])

    def keywords(self, i: int) -> dict[str, Any]:
        """What sets a design apart, as numbers and text for the columns of a table.

        Designs that were given in a list or a mapping have their name under "design".
        """
        base, places = self._places(i)
        found: dict[str, Any] = {}
        if isinstance(self._bases, Grid):
            found = self._bases.keywords(base)
        elif self._several or not places:
            found = {"design": self._base_label(base) if self._several else self.label(i)}
        for key, place in places.items():
            value = self._values[key][place]
            is_plain = isinstance(value, int | float | str | np.number)
            found[key] = value if is_plain else self._texts[key][place]
        return found

    def source(self, i: int) -> str:
        """Code that makes a design again."""
        base, _ = self._places(i)
        arguments = ", ".join(assignments(self._arguments(i)))
        if isinstance(self._bases, Grid):
            return self._bases.source(base) + (f".replace({arguments})" if arguments else "")
        return self[i].source

    def position(self, key: int | str | Design) -> int:
        """The place of a design, given its number, its label or the design itself."""
        every = range(len(self))
        if isinstance(key, Design):
            known = self._made if self._values else dict(enumerate(self))
            for i in (i for i, design in known.items() if design is key):
                return i
            source = key.source
            for i in (i for i in every if self[i].source == source):
                return i
            raise DesignError(f"{key!r} is not in the grid.", "Give one of its designs: grid[0].")
        if isinstance(key, str):
            if key not in self._positions:
                raise DesignError(
                    f"The grid has no design {key!r}.", choose_from(key, self._positions)
                )
            return self._positions[key]
        if not -len(self) <= operator.index(key) < len(self):
            raise DesignError(
                f"The grid has no design {key}.", f"Give a number from 0 to {len(self) - 1}."
            )
        return every[key]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {self.label(i): i for i in range(len(self))}

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        return {key: _distinct(map(_text, values)) for key, values in self._values.items()}

    def _base_label(self, base: int) -> str:
        if isinstance(self._bases, Grid):
            return self._bases.label(base)
        if self._names is None:
            self._names = _distinct(map(repr, self._bases))
        return self._names[base]

    def _places(self, i: int) -> tuple[int, dict[str, int]]:
        """Which of the given designs, and which value of each keyword, a position stands for."""
        rest, places = range(len(self))[i], []
        for size in reversed(self._shape[1:]):
            rest, place = divmod(rest, size)
            places.append(place)
        return rest, dict(zip(self._values, reversed(places), strict=True))

    def _arguments(self, i: int) -> dict[str, Any]:
        return {key: self._values[key][place] for key, place in self._places(i)[1].items()}

    def _make(self, i: int) -> Design:
        arguments = self._arguments(i)
        if self._function is None and not arguments:
            return self._bases[i]
        make = self._function or self._bases[self._places(i)[0]].replace
        where = f"the grid's design with {self.label(i)}" if arguments else "the grid's design"
        try:
            design: object = make(**arguments)
        except DesignError as error:
            raise DesignError(f"In {where}: {error.cause}", error.remedy) from error
        if not isinstance(design, Design):
            raise DesignError(
                f"For {where}, {brief(make)} returned a {type(design).__name__}.",
                "Return an ms.Design.",
            )
        return design


def _values(key: str, given: Any) -> list[Any]:
    if isinstance(given, str | Mapping | pd.DataFrame) or not isinstance(given, Iterable):
        return [given]
    if isinstance(given, Sized):
        _check_size(len(given))
    values = list(islice(given, MOST_DESIGNS + 1))
    if not values:
        raise DesignError(f"The grid is empty: {key} has no values.", "Give it one or more.")
    if isinstance(given, Set):  # its order would differ between processes
        values.sort(key=code)
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _listed(designs: object) -> list[Design]:
    if not isinstance(designs, Iterable) or isinstance(designs, str):
        raise DesignError(f"A grid cannot be made of {designs!r:.60}.", _FORMS)
    listed = list(islice(designs, MOST_DESIGNS + 1))
    if not listed:
        raise DesignError("The grid is empty.", "Give it one or more designs.")
    for stray in (design for design in listed if not isinstance(design, Design)):
        raise DesignError(f"A grid holds designs, and {stray!r:.60} is not one.", _FORMS)
    return listed


def _check_size(size: int) -> None:
    if size > MOST_DESIGNS:
        raise DesignError(
            f"A grid may have {MOST_DESIGNS:,} designs, and this one has {size:,} or more.",
            "Give fewer values, or search a Hypothesis strategy with ms.worst.",
        )


def _check_call(function: Callable[..., Design], keywords: Mapping[str, Any]) -> None:
    """Refuse keywords with which the function cannot be called, without calling it."""
    signature, inner = inspect.signature(function), function
    while isinstance(inner, partial):
        inner = inner.func
    parameters = signature.parameters.values()
    named = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    if getattr(inner, "__module__", "").startswith("pytest_modelsel."):  # the rest goes to Design
        passed_on = [key for key in KEYWORDS if key not in ("covariates", "effects")]
        _check_keywords(keywords, dict.fromkeys([*named, *passed_on]), brief(inner))
    elif not any(p.kind == p.VAR_KEYWORD for p in parameters):
        _check_keywords(keywords, named, brief(inner))
    try:
        signature.bind(**keywords)
    except TypeError as error:
        raise DesignError(
            f"{brief(inner)} cannot be called with the grid's keywords: {error}.", _FORMS
        ) from None


def _check_keywords(given: Iterable[str], known: Collection[str], owner: str) -> None:
    for key in (key for key in given if key not in known):
        raise DesignError(f"{owner} has no keyword {key!r}.", choose_from(key, known))


def _text(value: object) -> str:
    text = brief(value)
    return code(value) if "<lambda>" in text or " at 0x" in text else " ".join(text.split())


def _distinct(texts: Iterable[str]) -> list[str]:
    """The texts, with a number after each one that came before."""
    seen: Counter[str] = Counter()
    numbered = []
    for text in texts:
        seen[text] += 1
        numbered.append(text if seen[text] == 1 else f"{text} #{seen[text]}")
    return numbered
