"""Saved values of measures, and holding a study against them, without pytest.

Examples
--------
>>> import tempfile
>>> import pytest_modelsel as ms
>>> study = ms.Study(lambda X, y: ["x1"], ms.designs.davey(50), reps=60)
>>> with tempfile.TemporaryDirectory() as folder:
...     saved = save(study, f"{folder}/baseline.json", ms.type1 <= 0.1)
...     bool(saved and compare(study, f"{folder}/baseline.json", ms.type1 <= 0.1))
True
"""

from pytest_modelsel.baselines.standalone import compare, save

__all__ = ["compare", "save"]
