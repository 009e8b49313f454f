"""The earlier place of these names."""

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.streams import TEST_ROWS, Stream

__all__ = ["TEST_ROWS", "Dataset", "Stream"]
