"""Correlation structures, each a way of mixing independent standard normals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from pytest_modelsel.arguments import between, whole
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.source import call, code
from pytest_modelsel.errors import DesignError

#: Turns independent standard normals, one row for each variable, into correlated ones.
Mix = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Correlation:
    """A correlation structure for any number of variables."""

    call: str
    mixer: Callable[[int], Mix]
    write: Callable[[], str]

    @property
    def source(self) -> str:
        """Code that makes this structure again."""
        return self.write()

    def matrix(self, p: int) -> Floats:
        """The correlation matrix of `p` variables."""
        root = self.mixer(p)(np.eye(p))
        return root @ root.T

    def __repr__(self) -> str:
        return self.call


def ar1(rho: float) -> Correlation:
    """Correlation ``rho ** distance`` between columns.

    Parameters
    ----------
    rho : float
        The correlation of neighbours, between -1 and 1.

    Examples
    --------
    >>> ar1(0.5).matrix(3)[0].tolist()
    [1.0, 0.5, 0.25]
    """
    rho = between("rho", rho, -1, 1, DesignError)
    return Correlation(f"ar1({rho:g})", lambda p: partial(_autoregress, rho), _writer("ar1", rho))


def compound_symmetry(rho: float) -> Correlation:
    """Correlation `rho` between every two columns.

    Parameters
    ----------
    rho : float
        Below 1, and for p columns above -1 / (p - 1).

    Examples
    --------
    >>> compound_symmetry(0.3).matrix(3)[0].round(6).tolist()
    [1.0, 0.3, 0.3]
    """
    rho = between("rho", rho, -1, 1, DesignError)

    def mixer(p: int) -> Mix:
        if 1 + (p - 1) * rho <= 0:
            raise DesignError(
                f"compound_symmetry({rho:g}) is not positive definite for {p} variables.",
                f"Give a correlation above {-1 / (p - 1):.3g}.",
            )
        own = math.sqrt(1 - rho)
        common = math.sqrt(1 + (p - 1) * rho) - own
        return lambda z: own * z + common * z.mean(axis=0)

    return Correlation(f"compound_symmetry({rho:g})", mixer, _writer("compound_symmetry", rho))


def blocks(size: int, within: Correlation | ArrayLike) -> Correlation:
    """Independent blocks of `size` adjacent columns, each with the correlation `within`.

    Parameters
    ----------
    size : int
        It must divide the number of columns.
    within : structure, matrix or float
        A number stands for compound symmetry.

    Examples
    --------
    >>> blocks(3, ar1(0.5)).matrix(6)[1].round(6).tolist()
    [0.5, 1.0, 0.5, 0.0, 0.0, 0.0]
    """
    size = whole("size", size, 1, DesignError)
    inner = compound_symmetry(within) if isinstance(within, float | int) else structure(within)

    def mixer(p: int) -> Mix:
        if p % size:
            raise DesignError(
                f"{p} variables do not divide into blocks of {size}.",
                f"Use a multiple of {size} variables, or combine() several sets of covariates.",
            )
        root = inner.mixer(size)(np.eye(size))
        return lambda z: (root @ z.reshape(p // size, size, -1)).reshape(p, -1)

    return Correlation(f"blocks({size}, {inner})", mixer, _writer("blocks", size, inner))


def structure(given: Correlation | ArrayLike) -> Correlation:
    """Take a structure as it is, and check a matrix."""
    if isinstance(given, Correlation):
        return given
    remedy = "Give a symmetric matrix with ones on its diagonal, or a structure such as ar1(0.5)."
    try:
        matrix = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise DesignError(f"{given!r} is not a correlation matrix.", remedy) from None
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise DesignError(f"The correlation is not a square matrix: {given!r:.60}.", remedy)
    if not (np.allclose(matrix, matrix.T) and np.allclose(np.diag(matrix), 1)):
        raise DesignError("The correlation matrix is not symmetric with a unit diagonal.", remedy)
    try:
        root = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise DesignError(
            "The correlation matrix is not positive definite: its smallest eigenvalue is "
            f"{np.linalg.eigvalsh(matrix)[0]:.3g}.",
            "No variables have these correlations together; weaken the largest ones.",
        ) from None

    def mixer(p: int) -> Mix:
        if p != len(matrix):
            raise DesignError(
                f"The correlation matrix is {len(matrix)} x {len(matrix)}, for {p} variables.",
                f"Give a {p} x {p} matrix.",
            )
        return partial(np.matmul, root)

    return Correlation(f"<{len(matrix)} x {len(matrix)} matrix>", mixer, partial(code, matrix))


def from_pairs(p: int, pairs: dict[tuple[int, int], float]) -> Floats:
    """The matrix with these correlations between variables numbered from 1, and no others."""
    matrix = np.eye(p)
    for pair, value in pairs.items():
        if np.shape(pair) != (2,) or not set(pair) <= set(range(1, p + 1)) or pair[0] == pair[1]:
            raise DesignError(
                f"{pair!r} is not a pair of variables.", f"Give two different numbers, 1 to {p}."
            )
        i, j = pair
        matrix[i - 1, j - 1] = matrix[j - 1, i - 1] = value
    return matrix


def _writer(name: str, *arguments: object) -> Callable[[], str]:
    return partial(call, f"ms.covariates.{name}", *arguments)


def _autoregress(rho: float, z: Floats) -> Floats:
    z[1:] *= math.sqrt(1 - rho**2)
    for previous, row in pairwise(z):
        row += rho * previous
    return z
