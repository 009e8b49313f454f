"""Replications on disk are reused only while nothing behind them has changed."""

import functools
import importlib
import json
import linecache
import logging
import sqlite3
import sys
import warnings
from contextlib import closing
from unittest import mock

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.engine.reuse import journal
from pytest_modelsel.engine.reuse.plain import decoded, encoded
from pytest_modelsel.shapes import Curve

REPS = 6

HELPER = """
import dataclasses, enum, functools

IN_HELPER = 1
UNUSED = 1

@functools.cache
def cached():
    return 1  # cached

def imported_late():
    return 1  # late

class Kind(enum.Enum):
    A = 1  # enum

@dataclasses.dataclass
class Base:
    field: int = 1
    attribute = 1

    @property
    def computed(self):
        return 1  # property
"""

STUDY = """
import functools, os, pathlib
import numpy as np, pandas as pd, scipy.stats
import pytest_modelsel as ms
import own_helper

LIMIT = 0.9
CALLS = []
GLOBAL = 1
ARRAY = np.array([1.0])
FRAME = pd.DataFrame({"a": [1]})
NAMES = {"a", "b", "one"}

class Derived(own_helper.Base):
    pass

@functools.lru_cache
def in_formula(x):
    return 1  # formula

def make(enclosed):
    def method(X, y, default=1, bound=None):
        from own_helper import imported_late
        CALLS.append(1)
        own_helper.IN_HELPER, own_helper.cached(), own_helper.Kind, imported_late()
        GLOBAL, ARRAY, FRAME, NAMES, Derived(), enclosed, "y ~ in_formula(x1)"
        os.environ.get("OWN_SETTING"), os.environ.get(f"MINE_{default}")
        pathlib.Path(__file__).with_name("data.txt").read_text()
        return X.corrwith(y).abs() > 0.2
    return method

def effect(x):
    return 1 * x

@ms.measure(bounds=(0, 1))
def own(fit, data):
    return 1 / 100

def report(cache):
    design = ms.Design(
        ms.covariates.normal(3), {"x1": effect}, n=30, error_variance=1, errors=scipy.stats.t(5)
    )
    method = functools.partial(make(enclosed=1), bound=[1])
    study = ms.Study(method, design, seed=1, reps=6, cache=cache)
    report = study.shows(ms.type1 <= LIMIT, own <= 0.9)
    return f"{bool(report)} {report}"
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Edits a user's files, imports them afresh, and gives their study's fits and table."""
    files = {
        "own_helper.py": HELPER,
        "own_study.py": STUDY,
        "data.txt": "first data",
        "own-1.dist-info/METADATA": "Name: own\nVersion: 1",
    }
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(old="", new=""):
        assert any(old in text for text in files.values())
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text.replace(old, new))
        importlib.invalidate_caches()
        linecache.clearcache()
        try:
            module = importlib.import_module("own_study")
            table = module.report(tmp_path / "cache")
        finally:
            del sys.modules["own_study"], sys.modules["own_helper"]
        return len(module.CALLS), table

    assert run()[0] == REPS
    return run


@pytest.mark.parametrize(
    "edit",
    [
        ("LIMIT = 0.9", "LIMIT = 0.8"),
        ("CALLS = []", "\n# later\nCALLS = []"),
        ("SED = 1", "SED = 2"),
    ],
    ids=["a limit", "a comment", "what is not reached"],
)
def test_two_are_refitted_and_the_rest_reused_after_an_edit_of(project, edit):
    fits, table = project(*edit)
    assert fits == 2
    assert f"reused {REPS - 2} of {REPS} replications from the cache" in table


EDITS = {
    "> 0.2": "the method",
    "GLOBAL = 1": "the method",
    "IN_HELPER = 1": "the method",
    "array([1": "the method",
    '"a": [1': "the method",
    '"one': "the method",
    "default=1": "the method",
    "enclosed=1": "the method",
    "attribute = 1": "the method",
    "field: int = 1": "the method",
    "1  # cached": "the method",
    "1  # late": "the method",
    "1  # enum": "the method",
    "1  # property": "the method",
    "1  # formula": "the method",
    "1 * x": "the design",
    "Version: 1": "an installed package",
    "first data": "the file",
    "bound=[1": None,
    "t(5": None,
    "seed=1": None,
    "/ 100": None,
}


@pytest.mark.parametrize(("old", "why"), EDITS.items(), ids=list(EDITS))
def test_everything_is_refitted_after_an_edit_of(project, old, why):
    fits, table = project(old, old.replace("1", "11") if "1" in old else f"{old}1")
    assert fits == REPS
    assert why is None or f"nothing stored was reused, because {why}" in table


def test_a_setting_or_a_patch_counts_as_a_change(project, monkeypatch):
    with mock.patch("numpy.euler_gamma", 1):
        assert project()[0] == REPS
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", UserWarning)
        assert project()[0] == REPS
    assert project()[0] == 2
    for name in "OWN_SETTING", "MINE_1":
        monkeypatch.setenv(name, "1")
        assert project()[0] == REPS


@pytest.mark.parametrize(
    ("new", "what"),
    [
        ("GLOBAL = (x for x in ())", "an object of type generator"),
        ("GLOBAL = eval", "a use of eval"),
    ],
)
def test_what_cannot_be_compared_is_not_cached(project, new, what):
    for _ in range(2):
        fits, table = project("GLOBAL = 1", new)
        assert fits == REPS
        assert f"not cached, because the method reaches {what}" in table


def numbers(report):
    return [(v.estimate, v.lower, v.upper, v.reps) for v in report.verdicts]


@pytest.fixture
def cached(design, log, tmp_path):
    """Runs a new study with the cache, and gives the number of its fits."""

    def run(method=lambda X, y: X.corrwith(y).abs() > 0.2, measure=ms.size, reps=REPS, **options):
        before, designs = sum(log.calls().values()), options.pop("design", design)

        def counted(X, y):
            log.note()
            return method(X, y)

        study = ms.Study(counted, designs, reps=reps, cache=tmp_path / "cache", **options)
        run.report = study.shows(measure <= 3.9, ms.failures <= 0.99)
        fits = sum(log.calls().values()) - before
        fresh = ms.Study(method, designs, reps=reps).shows(measure <= 3.9, ms.failures <= 0.99)
        run.is_right = numbers(run.report) == numbers(fresh)
        return fits

    return run


def test_a_longer_study_goes_on_where_the_last_stopped(cached):
    assert [cached(reps=4), cached(reps=10), cached(reps=10)] == [4, 2 + 6, 2]
    assert cached.is_right


def test_what_workers_ran_is_reused_without_them(cached, log):
    assert [cached(jobs=2), cached(jobs=2)] == [REPS + 2, 2]
    assert cached.is_right


def test_a_grid_needs_two_fits_in_all(cached, design):
    grid = ms.Grid(design, n=[20, 30, 40])
    assert cached(design=grid) >= 3 * REPS
    assert cached(design=grid) == 2
    assert cached.is_right


def test_a_change_that_no_code_shows_is_caught_by_the_refits(cached, tmp_path):
    folder = tmp_path / "unseen"
    folder.mkdir()

    def method(X, y):
        return list(X.columns[: len(list(folder.iterdir()))])

    cached(method)
    (folder / "new").touch()
    assert cached(method) == REPS
    assert cached.is_right
    assert "because replication 0 now gives another result" in str(cached.report)
    assert cached(method) == 2


@pytest.mark.parametrize(("error", "refits"), [(ArithmeticError, 2), (MemoryError, 3)])
def test_a_failure_is_stored_unless_it_may_be_bad_luck(cached, at, error, refits):
    def fail():
        raise error

    assert [cached(at(4, fail)), cached(at(4, fail))] == [REPS, refits]
    assert cached.is_right


@pytest.mark.parametrize(
    "damage",
    [lambda line: line[:-20], lambda line: line.replace(b'"0x', b'"0x1'), lambda line: b"\xff\0"],
    ids=["cut short", "another value", "noise"],
)
def test_a_damaged_entry_is_refitted(cached, tmp_path, damage):
    cached()
    [file] = (tmp_path / "cache").iterdir()
    *sound, last = file.read_bytes().split(b"\n")
    file.write_bytes(b"\n".join([*sound, damage(last)]))
    assert cached() == 2 + 1
    assert cached.is_right
    assert cached() == 2


def test_the_folder_stays_within_its_limit_and_keeps_other_files(cached, tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "FILE_LIMIT", 4000)
    monkeypatch.setattr(journal, "FOLDER_LIMIT", 13_000)
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "mine.jsonl").touch()
    for seed in range(5):
        cached(seed=seed)
    assert sum(file.stat().st_size for file in (tmp_path / "cache").iterdir()) <= 13_000
    assert len(list((tmp_path / "cache").iterdir())) == 4
    assert (tmp_path / "cache" / "mine.jsonl").exists()


def test_a_folder_that_cannot_be_used_costs_only_the_reuse(cached, tmp_path):
    (tmp_path / "cache").touch()
    assert cached() == REPS
    assert "not cached, because the folder cannot be used" in str(cached.report)


def test_values_come_back_to_the_last_bit():
    curve = Curve([0, 1, 2], [0.1, -0.0, 1 / 3])
    value = {"a": (1 << 20_000, np.float32(0.1), [None, True, np.nan]), ("b",): frozenset("c")}
    back, same_curve = decoded(json.loads(json.dumps(encoded([value, curve]))))
    assert back["a"][0] == value["a"][0]
    assert repr((back["a"][1:], back["b",])) == repr((value["a"][1:], value["b",]))
    np.testing.assert_equal(vars(same_curve), vars(curve))


def test_another_process_reuses_after_a_limit_is_edited(pytester):
    source = """
        import pytest, pytest_modelsel as ms
        KEPT = {{"x1", "x2", "x3"}}

        def method(X, y):
            with open("calls", "a") as file:
                file.write(".")
            return ms.Fit(predict=lambda new: y.mean() + new[sorted(KEPT)].sum(axis=1))

        @pytest.mark.modelsel(ms.size <= {}, method=method, design=ms.designs.binder(), reps=30)
        def test_it(): pass
    """
    for limit, fits in (9, 30), (10.5, 32):
        pytester.makepyfile(source.format(limit))
        result = pytester.runpytest_subprocess("--modelsel-reuse")
        assert (pytester.path / "calls").stat().st_size == fits
    result.stdout.fnmatch_lines(["*reused 28 of 30 replications*"])


def test_a_method_in_r_is_reused_unless_it_reads_what_cannot_be_seen(design, tmp_path):
    pytest.importorskip("rpy2")

    def second_table(code):
        for _ in range(2):
            report = ms.Study(ms.R(code), design, reps=REPS, cache=tmp_path).shows(ms.size <= 3.9)
            assert report
        return str(report)

    assert "reused 4 of 6" in second_table("function(X, y) 'x1'")
    assert "not cached" in second_table("function(X, y) { if (FALSE) source('a.R'); 'x1' }")


def by_compiled_code(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("pragma user_version").fetchone()[0]


def by_memory_map(path):
    return np.memmap(path.with_suffix(".db"), ">i4")[15]  # where SQLite has that number


@pytest.mark.parametrize("read", [by_compiled_code, by_memory_map])
def test_a_file_counts_however_it_is_read(cached, design, tmp_path, read):
    path = tmp_path / ("own.db" if read is by_compiled_code else "own")
    mark = design.draw(0, 4).y[0]

    def method(X, y):
        size = read(path)
        return list(X)[: size if y[0] == mark else 1]

    for size, fits in (1, REPS), (3, REPS), (None, 2):
        if size:
            with closing(sqlite3.connect(tmp_path / "own.db")) as database:
                database.execute(f"pragma user_version = {size}")
        assert cached(method) == fits
        assert cached.is_right


@pytest.mark.parametrize("folder", ["", "data"])
def test_a_file_counts_that_a_cached_function_has_read_before(cached, design, tmp_path, folder):
    (tmp_path / folder).mkdir(exist_ok=True)
    mark = design.draw(0, 4).y[0]

    @functools.cache
    def size():
        return int((tmp_path / folder / "size.txt").read_text())

    def method(X, y):
        return list(X)[: size() if y[0] == mark else 1]

    for text in "13":
        (tmp_path / folder / "size.txt").write_text(text)
        size.cache_clear()
        ms.Study(method, design, reps=REPS, cache=tmp_path / "b" if folder else None).values(
            ms.size
        )
        assert cached(method) == REPS


def test_a_log_whose_path_stands_in_the_settings_is_no_input(cached, tmp_path):
    settings = {"size": 1, "log": tmp_path / "fits.log"}
    logger, handler = logging.getLogger("own"), logging.FileHandler(settings["log"])

    def method(X, y):
        logger.warning("fitted")
        return list(X)[: settings["size"]]

    with closing(handler):
        logger.addHandler(handler)
        fits = [cached(method) for _ in range(3)]
        logger.removeHandler(handler)
    assert fits == [REPS, 2, 2]


class Forgetful:
    def __init__(self, size):
        self.size = size

    def __getstate__(self):
        return {}


class Plugin:
    pass


@pytest.mark.parametrize(
    "make",
    [
        Forgetful,
        lambda size: np.frompyfunc(lambda x: size, 1, 1),
        lambda _: lambda: Plugin.__subclasses__(),
    ],
    ids=["left out of a pickle", "inside a ufunc", "a subclass"],
)
def test_what_an_object_hides_is_not_taken_to_be_unchanged(cached, make):
    for size in 1, 2:
        held = make(size)
        assert cached(lambda X, y, held=held: ["x1"]) == REPS
