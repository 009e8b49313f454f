"""The global random generators, which many estimators draw from."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.streams import Stream


def seed_globals(data: Dataset, shift: int = 0) -> None:
    """Seed NumPy's and Python's global generators for this replication; a `shift` gives others."""
    words = Stream.METHOD.of(data.seed + shift, data.replication).generate_state(12)
    # The method's own rng starts from the first eight words.
    np.random.seed(words[8:10])  # noqa: NPY002
    random.seed(int(words[10]) << 32 | int(words[11]))


@contextmanager
def globals_restored() -> Iterator[None]:
    """Put both global generators back as they were."""
    numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)
