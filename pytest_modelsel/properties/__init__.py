"""Hypothesis strategies for designs and data sets, and checks of a method's invariances.

Attributes
----------
INVARIANCES : tuple of Invariance
    Those that any method can be asked, to parametrize a test with. `check` also knows
    "weights_as_rows", "sparse_input" and "hash_seed".

Examples
--------
>>> [each for each in INVARIANCES if "binomial" not in each.families]
[response_scale]
"""

from pytest_modelsel.properties.checking import agrees, check
from pytest_modelsel.properties.failure import InvarianceFailure
from pytest_modelsel.properties.invariances import INVARIANCES, Invariance
from pytest_modelsel.properties.strategies import datasets, designs

__all__ = [
    "INVARIANCES",
    "Invariance",
    "InvarianceFailure",
    "agrees",
    "check",
    "datasets",
    "designs",
]
