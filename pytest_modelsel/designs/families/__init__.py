"""How a response arises from the signal.

A response has its rows on the last axis, as a block has. A signal or a mean has one value for
each row, or with several outputs a column for each.
"""

from pytest_modelsel.designs.families.base import BaseFamily
from pytest_modelsel.designs.families.builtin import FAMILIES, PARAMETERS, expit
from pytest_modelsel.designs.families.custom import CustomFamily, Family

__all__ = ["FAMILIES", "PARAMETERS", "BaseFamily", "CustomFamily", "Family", "expit"]
