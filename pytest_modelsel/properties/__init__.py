"""Hypothesis strategies for designs and data sets, and checks of a method's invariances."""

from pytest_modelsel.properties.checking import check
from pytest_modelsel.properties.failure import InvarianceFailure
from pytest_modelsel.properties.invariances import INVARIANCES, Invariance
from pytest_modelsel.properties.strategies import datasets, designs

__all__ = ["INVARIANCES", "Invariance", "InvarianceFailure", "check", "datasets", "designs"]
