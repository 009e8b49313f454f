"""Narrowing a measure: which variables it counts, and how its values are summed up."""

from dataclasses import replace
from typing import Any, Literal, Self

from pytest_modelsel.arguments import between, one_of
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.shapes.features import KINDS, Feature


class Narrowable(Quantity):
    """The methods of a measure that give a changed copy of it."""

    __iter__ = None

    def __getitem__(self, names: Any) -> Self:
        if not self.by_variable or self.variables is not None:
            state = "already names its variables" if self.by_variable else "is about the whole fit"
            raise ClaimError(f"{self} {state}.", f"Leave out [{names!r}].")
        if not (variables := tuple(dict.fromkeys(_names(names)))):
            raise ClaimError(f"{self}[] names no variable.", "Name one, or leave out the brackets.")
        return replace(self, variables=variables)

    def by_group(self) -> Self:
        """The measure with the design's groups in place of its variables.

        A group is true, or selected, if any of its members is, and its score is that of its best
        member. A variable in no group is a group of its own. Forced and ignored variables select
        no group, and a group that is true only through them is left out.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> design = ms.designs.davey(groups={"last true": ["x5", "x6"]})
        >>> study = ms.Study(lambda X, y: ["x1", "x6"], design, reps=2)
        >>> study.estimate(ms.fdr).value, study.estimate(ms.fdr.by_group()).value
        (0.5, 0.0)
        """
        if not self.groupable:
            raise ClaimError(
                f"{self} cannot be counted by group.",
                "Use by_group() on a measure of selection or of scores, such as ms.fdr or ms.auc.",
            )
        return replace(self, grouped=True)

    def ignoring(self, *names: Any) -> Self:
        """The measure without some variables, which then count as neither right nor wrong.

        Parameters
        ----------
        *names : str
            Variables or groups, such as the near neighbours of a true variable.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.fdr.ignoring("x3", "x4") <= 0.2
        fdr.ignoring(x3, x4) <= 0.2
        """
        if not self.by_variable:
            raise ClaimError(
                f"{self} is about the whole fit, so it cannot ignore a variable.",
                "Use ignoring() on a measure that counts variables, such as ms.fdr.",
            )
        if not (added := [name for given in names for name in _names(given)]):
            raise ClaimError(f"{self}.ignoring() names no variable.", "Name one, or leave it out.")
        return replace(self, ignored=tuple(dict.fromkeys([*self.ignored, *added])))

    def feature(self, which: str | Feature) -> Self:
        """The measure for one kind of feature.

        Parameters
        ----------
        which : {"monotonicity", "extrema", "slope", "inflection"} or a feature from ``ms.shapes``

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.type2_shape["x1"].feature("extrema")
        type2_shape[x1].feature(extrema)
        """
        if not self.by_feature or self.shape is not None:
            raise ClaimError(
                f"{self} cannot be narrowed to a feature.",
                'Write, say, ms.type2_shape["x1"].feature("extrema").',
            )
        if not isinstance(which, Feature):
            one_of("feature", which, KINDS, ClaimError)
        return replace(self, shape=which)

    def given_selected(self) -> Self:
        """The measure among the variables that were selected.

        A replication that selects none of those counted is left out.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.coverage.given_selected() >= ms.nominal(0.95)
        coverage.given_selected() >= nominal(0.95, slack=0.025)
        """
        return self._with_denominator("given_selected")

    def unconditional(self) -> Self:
        """The measure when a dropped variable is not rejected, with estimate 0 and interval [0, 0].

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.rejection(0.05)["x2"].unconditional() >= 0.8
        rejection(0.05)[x2].unconditional() >= 0.8
        """
        return self._with_denominator("unconditional")

    def median(self) -> Self:
        """The measure, summed up by its median in place of its mean.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.pmse.median() <= 1
        median pmse <= 1
        """
        return self.quantile(0.5)

    def quantile(self, q: float) -> Self:
        """The measure, summed up by a quantile in place of its mean.

        Parameters
        ----------
        q : float
            Between 0 and 1.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.size.quantile(0.9) <= 12
        size.quantile(0.9) <= 12
        """
        if self.level is not None:
            raise ClaimError(f"{self} is a quantile already.", "Take one quantile.")
        return replace(self, level=between("A quantile's level", q, 0, 1, ClaimError))

    def capped(self, size: float) -> Self:
        """The measure, with each value counted as at most this in size.

        Parameters
        ----------
        size : float
            It takes the place of the cap that a claim on an unbounded mean would be given.

        Examples
        --------
        >>> import pytest_modelsel as ms
        >>> ms.pmse.capped(3) <= 1.2
        pmse.capped(3) <= 1.2
        """
        least = max(self.bounds[0], -self.bounds[1], 0)
        size = between(f"The cap of {self}", size, least, error=ClaimError)
        return replace(self, cap=min(size, self.cap or size))

    def _with_denominator(self, which: Literal["given_selected", "unconditional"]) -> Self:
        if self.denominator is not None:
            raise ClaimError(f"{self} has its denominator already.", f"Leave out .{which}().")
        if not self.by_selection:
            raise ClaimError(
                f"{self} counts every variable in the same way, whether or not it is selected.",
                f"Leave out .{which}(), which is for measures such as rejection and coverage.",
            )
        return replace(self, denominator=which)


def _names(given: Any) -> list[str]:
    """One name, or each of several."""
    is_one = isinstance(given, str) or not hasattr(given, "__iter__")
    return [str(given)] if is_one else [str(name) for name in given]
