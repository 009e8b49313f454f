"""The built-in measures in a few words each, for readers who did not write the tests."""

from pytest_modelsel.measures.registry import meaning

__all__ = ["COMPARED", "meaning"]

#: The measures on which methods are set side by side.
COMPARED = ("type1", "type2", "type1_shape", "type2_shape", "median pmse", "size")
