"""Saving and comparing a study's baseline without pytest."""

import os
from pathlib import Path

from pytest_modelsel.baselines.files import RESAVE
from pytest_modelsel.baselines.store import Store
from pytest_modelsel.errors import BaselineError
from pytest_modelsel.measures.claims import Claim
from pytest_modelsel.studies.report import Report
from pytest_modelsel.studies.study import Study, experiment_of
from pytest_modelsel.writing import replace_file


def save(study: Study, path: str | os.PathLike[str], *claims: Claim) -> Report:
    """Judge the claims, and if they pass, store the values of their measures.

    Parameters
    ----------
    study : Study
        It runs `reps` replications for the baseline, or 500.
    path : path
        The file to write. It has the format of those that ``--modelsel-save`` writes.
    *claims : Claim

    Returns
    -------
    Report

    Examples
    --------
    >>> import tempfile
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1"], ms.designs.davey(50), reps=60)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(study, f"{folder}/baseline.json", ms.type1 <= 0.1)
    <Report: passed>
    """
    store = Store(Path(path), Path(path).stem)
    record = store.saving(experiment_of(study), claims).record
    if record.passed and (text := store.text()):
        replace_file(store.path, text)
        record.notes.append(f"saved a baseline of {store.saved_reps} replications")
    else:
        record.notes.append("no baseline was saved, since a claim did not pass")
    return Report(record)


def compare(study: Study, path: str | os.PathLike[str], *claims: Claim) -> Report:
    """Judge the claims, and hold their measures against a stored baseline.

    Parameters
    ----------
    study : Study
    path : path
        A file from `save`.
    *claims : Claim
        They may use ``measure.saved()``.

    Returns
    -------
    Report
        False if a claim does not pass, or if a measure has drifted toward a side that one forbids.

    Examples
    --------
    >>> import tempfile
    >>> import pytest_modelsel as ms
    >>> design, claim = ms.designs.davey(50), ms.type1 <= 0.5
    >>> before = ms.Study(lambda X, y: ["x1"], design, reps=60)
    >>> after = ms.Study(lambda X, y: ["x1", "x6"], design, reps=60)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bool(save(before, f"{folder}/baseline.json", claim))
    ...     bool(compare(after, f"{folder}/baseline.json", claim))
    True
    False
    """
    store = Store(Path(path), Path(path).stem)
    try:
        return Report(store.comparing(experiment_of(study), claims, last=True).record)
    except BaselineError as error:
        remedy = "Call ms.baselines.save(study, path, *claims) on code that you trust."
        raise BaselineError(
            error.cause, remedy if RESAVE in error.remedy else error.remedy
        ) from None
