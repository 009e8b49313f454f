"""What an adapter is given."""

from typing import Any, NamedTuple

from pytest_modelsel.fits.evidence import Training


class Result(NamedTuple):
    """What a method returned, and what is known of where it came from.

    `training` is None if the model was not seen being fitted. `package` is the top-level package
    of the function that returned it.
    """

    model: Any
    training: Training | None = None
    package: str = ""
