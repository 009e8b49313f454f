import importlib
import os
import sys
import threading
from functools import cache

import numpy as np
import patsy
import pytest

import pytest_modelsel as ms
from pytest_modelsel.errors import MethodError
from pytest_modelsel.studies.study import experiment_of

KEPT = 1

HELPER = """
import dataclasses
LIMIT = {}
OPTIONS, LATER = {{"extra": 0}}, None
CACHE, OVERRIDES, RULES = {{}}, {{}}, [lambda: 1]
CONFIG = dataclasses.make_dataclass("Config", ["level", "calls"])(1, 0)

def count():
    OVERRIDES, RULES, CONFIG, LATER
    return LIMIT + OPTIONS["extra"]

class Selector:
    def __call__(self, X, y):
        CACHE[len(X)] = count()
        return list(X.columns[: count()])

class Counting(Selector):
    fits, sizes, log = 0, {{}}, []

    def __call__(self, X, y):
        CONFIG.calls += 1
        type(self).fits += 1
        self.sizes[len(X)] = 1
        self.log.append(1)
        return super().__call__(X, y)
"""


@pytest.fixture
def sizes(design):
    """The model sizes that workers find, and the study's notes."""

    def find(method):
        study = ms.Study(method, design, jobs=2, reps=4)
        return set(study.values(ms.size)), experiment_of(study).at(0).runs().notes

    return find


@pytest.fixture
def helper(tmp_path, monkeypatch):
    """Imports a module of the user's afresh, from a folder that only sys.path leads to."""

    def load(limit, folder="here"):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "own_helper.py").write_text(HELPER.format(limit))
        monkeypatch.syspath_prepend(tmp_path / folder)
        sys.modules.pop("own_helper", None)
        return importlib.import_module("own_helper")

    yield load
    sys.modules.pop("own_helper", None)


def first_columns(X, y):
    return list(X.columns[:KEPT])


@cache
def factorial(n):
    return n * factorial(n - 1) if n else 1


def cubed(x):
    return x**3


def test_what_only_a_formula_names_travels(sizes):
    def method(X, y):
        return list(X.columns[: patsy.dmatrix("~ 0 + cubed(np.abs(x1))", X).shape[1]])

    assert sizes(method) == ({1}, [])


class Base:
    kept = 1

    def __call__(self, X, y):
        return list(X.columns[: self.kept])


class Derived(Base):
    pass


def test_a_test_module_travels_as_it_now_is(sizes, request):
    assert sizes(first_columns) == ({1}, [])
    request.addfinalizer(lambda: globals().update(KEPT=1))
    globals().update(KEPT=3)
    assert sizes(first_columns) == ({3}, [])


def test_a_cached_function_of_a_test_module_travels(sizes):
    assert sizes(lambda X, y: list(X.columns[: factorial(2)])) == ({2}, [])


def test_a_worker_does_not_keep_an_attribute_that_a_class_has_lost(sizes):
    Derived.kept = 2
    try:
        assert sizes(Derived()) == ({2}, [])
    finally:
        del Derived.kept
    assert sizes(Derived()) == ({1}, [])


def test_the_directory_and_the_environment_travel(sizes, tmp_path, monkeypatch):
    def configured(X, y):
        return list(X.columns[: len(os.listdir()) + int(os.environ.get("EXTRA_COLUMNS", 0))])

    monkeypatch.chdir(tmp_path)
    (tmp_path / "one").touch()
    monkeypatch.setenv("EXTRA_COLUMNS", "2")
    assert sizes(configured) == ({3}, [])
    monkeypatch.delenv("EXTRA_COLUMNS")
    assert sizes(configured) == ({1}, [])


def test_numpys_error_state_travels(sizes):
    with np.errstate(divide="raise"), pytest.raises(MethodError, match="FloatingPointError"):
        sizes(lambda X, y: np.log(np.zeros(1)))


def test_scikit_learns_configuration_travels(sizes):
    import sklearn

    def method(X, y):
        return ["x1"] if sklearn.get_config()["transform_output"] == "pandas" else []

    with sklearn.config_context(transform_output="pandas"):
        assert sizes(method) == ({1}, [])
    assert sizes(method) == ({0}, [])


def test_workers_have_an_edited_module_as_it_now_is(sizes, helper):
    assert sizes(helper("2", "there").Selector()) == ({2}, [])
    assert sizes(helper("1 + 2", "there").Selector()) == ({3}, [])


@pytest.mark.parametrize("kind", ["Selector", "Counting"])
def test_a_cache_or_a_count_that_has_grown_in_process_is_no_obstacle(sizes, helper, design, kind):
    selector = getattr(helper(1), kind)()
    ms.Study(selector, design).replay(0)
    assert sizes(selector) == ({1}, [])


@pytest.mark.parametrize(
    ("name", "value"), [("OPTIONS", {"extra": 0, "new": 1}), ("count", lambda: 1)]
)
def test_an_assignment_in_a_module_is_noticed_even_if_no_result_shows_it(
    sizes, helper, name, value
):
    module = helper(1)
    setattr(module, name, value)
    found, [note] = sizes(lambda X, y: list(X.columns[: int(module.count())]))
    assert found == {1}
    assert note.endswith(f"own_helper.{name} is not what a worker gets by importing own_helper")


@pytest.mark.parametrize(
    "change",
    ["OVERRIDES['level'] = 2", "RULES[0] = lambda: 2", "CONFIG.level = 2", "LATER = CONFIG"],
)
def test_a_setting_that_was_changed_in_place_is_noticed(sizes, helper, change):
    module = helper(1)
    exec(change, vars(module))
    _, [note] = sizes(module.Counting())
    assert f"own_helper.{change[:5]}" in note


def test_an_assignment_is_noticed_in_a_module_that_only_the_design_reaches(helper, design):
    module = helper(1)
    module.LIMIT = 2
    observed = design.replace(observe=lambda rng, X, y: (X, y + 0 * module.LIMIT))
    report = ms.Study(lambda X, y: [], observed, jobs=2).shows(ms.type1 <= 0.5)
    assert report.record.notes[0].startswith("ran serially because own_helper.LIMIT is not")


def test_a_patch_is_noticed_in_a_module_that_the_method_imports_as_it_runs(sizes, helper):
    helper(1).LIMIT = 3
    found, [note] = sizes(lambda X, y: importlib.import_module("own_helper").Selector()(X, y))
    assert found == {3}
    assert note.startswith("ran serially because a worker got another result")


def test_a_method_that_cannot_be_pickled_runs_serially_and_says_so(design):
    lock = threading.Lock()
    study = ms.Study(lambda X, y: ["x1"] if lock else [], design, jobs=2)
    report = study.shows(ms.type2 <= 0.2)
    assert report
    assert "ran serially because it cannot be pickled (TypeError: cannot pickle" in str(report)


def test_a_method_that_a_worker_cannot_import_runs_serially_and_says_so(sizes, helper, tmp_path):
    selector = helper(2).Selector()
    (tmp_path / "here" / "own_helper.py").unlink()
    found, [note] = sizes(selector)
    assert found == {2}
    assert note.startswith("ran serially because a worker cannot load it (ModuleNotFoundError")


def test_each_of_two_conftests_gets_its_own_function(pytester):
    for folder, count in (("a", 1), ("b", 2)):
        conftest = f"""
            import pytest

            def select(X, y):
                return list(X.columns[:{count}])

            @pytest.fixture
            def method():
                return select
        """
        test = f"""
            import pytest_modelsel as ms
            from pytest_modelsel.studies.study import experiment_of

            def test_it(method):
                study = ms.Study(method, ms.designs.davey(), jobs=2, reps=4)
                assert set(study.values(ms.size)) == {{{count}}}
                assert not experiment_of(study).at(0).runs().notes
        """
        pytester.makepyfile(**{f"{folder}/conftest": conftest, f"{folder}/test_{folder}": test})
    pytester.runpytest_subprocess("b", "a", "-W", "error", timeout=120).assert_outcomes(passed=2)
