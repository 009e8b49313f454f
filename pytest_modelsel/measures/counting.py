"""Which variables, or groups of them, a measure runs over.

A set of variables is kept as the bits of one integer, which is small and quick to count.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import filterfalse
from typing import Literal

from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import ClaimError, choose_from, listing
from pytest_modelsel.measures.quantity import Quantity

Which = Literal["true", "noise", "any"]


def bits(design: Design, names: Iterable[str]) -> int:
    """A set of variables, as an integer."""
    position = design.schema.position
    return sum(1 << position[name] for name in names)


def ones(flags: int) -> Iterator[int]:
    """The positions of an integer's set bits."""
    while flags:
        lowest = flags & -flags
        yield lowest.bit_length() - 1
        flags ^= lowest


def variables_in(names: Iterable[str], design: Design) -> tuple[str, ...]:
    """The variables that these names stand for; that of a group stands for its members."""
    found: list[str] = []
    for name in names:
        if name not in design.schema.position and name not in design.groups:
            raise ClaimError(
                f"{design!r} has no variable {name!r}.",
                choose_from(name, [*design.groups, *design.variables]),
            )
        found += design.groups.get(name, (name,))
    return tuple(dict.fromkeys(found))


def counted(
    measure: Quantity,
    design: Design,
    kind: str,
    counts: Callable[[str], bool] = lambda name: True,
    usual: Iterable[str] | None = None,
) -> tuple[str, ...]:
    """The variables that a measure runs over: those named, else the `usual` or all that count."""
    ignored = set(variables_in(measure.ignored, design))
    countable = filter(counts, design.variables)
    if measure.variables is None:
        names = tuple(n for n in (countable if usual is None else usual) if n not in ignored)
    else:
        names = tuple(n for n in variables_in(measure.variables, design) if n not in ignored)
        for name in filterfalse(counts, names):
            raise _not_one_of(measure, name, list(countable), kind)
    return _require_some(measure, design, names, kind)


def counted_curves(
    measure: Quantity,
    design: Design,
    kind: str,
    counts: Callable[[str], bool] = lambda name: True,
) -> tuple[str, ...]:
    """Like `counted`, among the variables that have a curve of their own."""
    require_curves(design)
    kind += " outside interactions" if design.interactions else ""
    return counted(
        measure, design, kind, lambda name: design.truth.has_curve(name) and counts(name)
    )


def require_curves(design: Design) -> None:
    """Refuse a design in which variables have no curves on a link scale."""
    if design.outputs > 1:
        raise ClaimError(
            f"A variable has no single curve or coefficient in a design with {design.outputs} "
            "outputs.",
            "Use measures of selection, of scores or of prediction.",
        )
    if not design.truth.family.has_link:
        raise ClaimError(
            "Curves and coefficients are on the link scale, and the design's family has no link.",
            "Give ms.Family(..., link=...), or use measures of selection and of scores.",
        )


class Units:
    """The variables, or after ``by_group()`` the groups, that a measure counts.

    A group is represented by the bit of its first member.

    Attributes
    ----------
    members : mapping
        For each unit, the variables through which it can be selected.
    all, true, noise : int
        The bits of the units, and of those with and without an effect.
    """

    def __init__(
        self, measure: Quantity, design: Design, which: Which, with_forced: bool = False
    ) -> None:
        forced = set() if with_forced else set(design.forced)
        noun = "groups" if measure.grouped else "variables"
        kind = noun if which == "any" else f"{which} {noun}"
        kind += " that are not forced" if forced else ""
        self.members: Mapping[str, tuple[str, ...]]
        if measure.grouped:
            self.members = _groups(measure, design, which, kind, forced)
        else:

            def counts(name: str) -> bool:
                return name not in forced and _is(which, name in design.truth.kinds)

            self.members = {name: (name,) for name in counted(measure, design, kind, counts)}
        position = design.schema.position
        self._names = {position[held[0]]: unit for unit, held in self.members.items()}
        self._masks = [bits(design, held) for held in self.members.values() if len(held) > 1]
        self.all = sum(1 << j for j in self._names)
        held = (name for names in self.members.values() for name in names)
        self.true = self.chosen(bits(design, (n for n in held if n in design.truth.kinds)))
        self.noise = self.all & ~self.true

    def chosen(self, selected: int) -> int:
        """The units that hold any of these variables."""
        found = selected & self.all
        for mask in self._masks:
            if selected & mask:
                found |= mask & -mask
        return found

    def names(self, flags: int) -> list[str]:
        """The names of these units."""
        return [self._names[j] for j in ones(flags)]


def _groups(
    measure: Quantity, design: Design, which: Which, kind: str, forced: set[str]
) -> dict[str, tuple[str, ...]]:
    """The groups that count, without their forced and ignored members."""
    aside, active = forced.union(variables_in(measure.ignored, design)), set(design.active)
    countable = {}
    for group, members in design.partition.items():
        is_true = not active.isdisjoint(members)
        kept = tuple(name for name in members if name not in aside)
        # A group whose true members are all set aside can be neither found nor missed.
        decidable = kept and is_true != active.isdisjoint(kept)
        if decidable and _is(which, is_true):
            countable[group] = kept
    names = tuple(countable) if measure.variables is None else measure.variables
    for name in (name for name in names if name not in countable):
        raise _not_one_of(measure, name, list(countable), kind)
    return {name: countable[name] for name in _require_some(measure, design, names, kind)}


def _is(which: Which, is_true: bool) -> bool:
    return which in ("any", "true" if is_true else "noise")


def _not_one_of(measure: Quantity, name: str, allowed: list[str], kind: str) -> ClaimError:
    return ClaimError(
        f"{measure.name} counts {kind}, and {name} is not one of them.",
        f"Choose from: {listing(allowed, most=20)}."
        if allowed
        else "This design has none; use another.",
    )


def _require_some(
    measure: Quantity, design: Design, names: tuple[str, ...], kind: str
) -> tuple[str, ...]:
    if not names and measure.ignored:
        raise ClaimError(
            f"{measure.name} counts {kind}, and has none left that it does not ignore.",
            "Ignore fewer variables, or use another design.",
        )
    if not names:
        raise ClaimError(
            f"{measure.name} counts {kind}, and {design!r} has none.",
            "Use another design, or another measure.",
        )
    return names
