"""ms.R as a method: its code, its generator, its conditions, and where it can go."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest

import pytest_modelsel as ms

RANDOM = "function(X, y) runif(ncol(X)) < 0.5"


def test_making_one_does_not_start_r():
    code = "import sys, pytest_modelsel as ms; ms.R('f'); sys.exit('rpy2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("prepare", "message"),
    [
        ("sys.modules['rpy2'] = None", "pip install 'pytest-modelsel[r]'"),
        ("os.environ['R_HOME'] = os.getcwd()", "Install R"),
    ],
)
def test_what_is_missing_is_named_and_is_no_failure_of_the_method(tmp_path, prepare, message):
    study = "ms.Study(ms.R('f'), ms.designs.binder(), reps=2).estimate(ms.failures)"
    code = f"import os, sys, pytest_modelsel as ms; {prepare}; {study}"
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=tmp_path
    )
    assert "InputError" in done.stderr
    assert message in done.stderr


@pytest.mark.parametrize("code", ["function(X, y) absent::f(X)", "library(absent); identity"])
def test_a_missing_package_is_named_and_is_no_failure_of_the_method(r, plain, code):
    with pytest.raises(ms.InputError, match=r'install.packages\("absent"\)'):
        ms.Study(r(code), plain(), reps=2).estimate(ms.failures)


@pytest.mark.parametrize(
    ("code", "cause"),
    [("function(X, y) lm(y ~", "unexpected"), ("1", "a function"), ("function(d) 1", "two arg")],
)
def test_code_that_is_no_method_is_refused(r, plain, code, cause):
    with pytest.raises(ms.InputError, match=cause):
        ms.Study(r(code), plain(), reps=2).estimate(ms.failures)


def test_labels_are_short_and_tell_methods_apart():
    long = "function(X, y) step(lm(y ~ ., data = cbind(X, y = y)), trace = 0, k = {})"
    methods = [ms.R(long.format(2)), ms.R(long.format(3)), ms.R(long.format(2), selected="f")]
    methods += [ms.R("k <- 1; function(X, y) k"), ms.R("k <- 2; function(X, y) k")]
    labels = list(map(repr, methods))
    assert len(set(labels)) == len(labels)
    assert max(map(len, labels)) <= 60
    assert repr(ms.R(long.format(2).replace(" step", "\n    step"))) == labels[0]


def test_a_file_is_read_when_the_method_is_made(r, plain, tmp_path):
    path = tmp_path / "my method (2).R"
    path.write_text("first <- function(X) names(X)[1]\nmine <- function(X, y) first(X)\n")
    methods = r(path), r(str(path))
    path.unlink()
    for method in methods:
        assert repr(method) == "R(my method (2).R)"
        assert ms.Study(method, plain()).replay(0)[1].selected == {"x1"}
    with pytest.raises(ms.InputError, match="cannot read"):
        r(path)


def test_methods_do_not_share_what_they_source(r, plain, tmp_path):
    studies = {}
    for name in ("x1", "x2"):
        (path := tmp_path / f"{name}.R").write_text(f"choice <- '{name}'")
        studies[name] = ms.Study(r(f"source('{path.as_posix()}'); function(X, y) choice"), plain())
    for name in ("x1", "x2", "x1"):
        assert studies[name].replay(0)[1].selected == {name}


def test_the_generator_follows_the_seed_and_the_replication_alone(r, plain):
    first = ms.Study(r(RANDOM), plain(), reps=20).values(ms.size)
    ms.Study(r("function(X, y) { RNGkind('Wichmann-Hill'); 1 }"), plain()).replay(0)
    again = ms.Study(r(RANDOM), plain())
    assert [len(again.replay(k)[1].selected) for k in (7, 3)] == first[[7, 3]].tolist()
    assert len(set(first)) > 2
    assert not np.array_equal(first, ms.Study(r(RANDOM), plain(), reps=20, seed=1).values(ms.size))


def test_an_error_has_rs_message_and_only_the_end_of_its_printing(r, plain, capfd, caplog):
    noisy = r("function(X, y) { for (i in 1:999) print(i); message('late'); stop('no luck') }")
    with pytest.raises(ms.MethodError, match=r"(?s)no luck.*\[1\] 999\s+late") as caught:
        ms.Study(noisy, plain(), reps=2).estimate(ms.size)
    assert len(str(caught.value).splitlines()) < 20
    assert ms.Study(noisy, plain(), reps=2).values(ms.failures).tolist() == [1, 1]
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")


def test_quitting_is_an_error(read, plain):
    with pytest.raises(ms.MethodError, match="must not end R"):
        read("quit()", plain())


def test_warnings_follow_the_users_filters(r, plain):
    method = r("function(X, y) { warning('look out'); 'x1' }")
    with pytest.raises(ms.MethodError, match="RWarning: look out"):
        ms.Study(method, plain(), reps=3).estimate(ms.size)
    with warnings.catch_warnings(action="default"):
        report = ms.Study(method, plain(), reps=30).shows(ms.type1 <= 0.5)
    assert "look out" in str(report)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_an_interrupt_during_a_fit_is_not_lost(read, plain):
    read("1", plain())
    timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
    # A run in the background starts with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            read("{ end <- Sys.time() + 0.3; while (Sys.time() < end) NULL; 1 }", plain())
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert read("1", plain())[1].selected == {"x1"}


def test_workers_give_the_same_values_and_their_fits_can_be_asked_more(r, plain):
    method = r("function(X, y) mgcv::gam(y ~ s(x1, k = 4), data = X, weights = runif(nrow(X)))")
    here, there = (ms.Study(method, plain(), reps=8, jobs=jobs) for jobs in (1, 2))
    for measure in (ms.size, ms.pmse):
        np.testing.assert_array_equal(here.values(measure), there.values(measure))


def test_a_pickled_result_predicts_as_before(read, plain):
    _, fit = read("lm(y ~ ., X)", plain())
    copy = pickle.loads(pickle.dumps(fit.model))
    assert copy.apply("AIC") == fit.model.apply("AIC")


def test_it_can_be_a_rival_and_be_compared(r, plain):
    step, ours = r("function(X, y) step(lm(y ~ ., X))"), ms.methods.Stepwise(criterion="aic")
    gap = ms.size - ms.size.of(step)
    assert ms.Study(ours, plain(), reps=5).values(gap).tolist() == [0] * 5


def test_invariances_pass_a_sound_method_and_catch_a_faulty_one(r):
    (order,) = (one for one in ms.properties.INVARIANCES if one.name == "column_order")
    ms.properties.check(r("function(X, y) lm(y ~ ., X)"), order)
    with pytest.raises(AssertionError, match="column_order"):
        ms.properties.check(r("function(X, y) 1"), order)


def test_the_cache_is_reused_only_for_the_same_code_and_packages(r, plain, tmp_path, monkeypatch):
    path = tmp_path / "method.R"

    def table(code):
        path.write_text(code)
        study = ms.Study(r(path), plain(), reps=10, cache=tmp_path / "cache")
        return " ".join(str(study.shows(ms.type1 <= 0.9)).split())

    reused = "reused 8 of 10"
    assert reused not in table("function(X, y) 1")
    assert reused in table("function(X, y) 1")
    assert reused not in table("function(X, y) 1:2")
    assert "readRDS in R code" in table("function(X, y) if (FALSE) readRDS('a') else 1")
    monkeypatch.setattr(r, "installation", lambda self: "newer packages")
    assert reused not in table("function(X, y) 1")


def test_a_new_version_of_a_package_changes_the_installation(r, tmp_path):
    method = r("identity")
    method.installation()
    from rpy2.rinterface import baseenv

    (package := tmp_path / "mine").mkdir()
    before, found = baseenv[".libPaths"](), set()
    baseenv[".libPaths"](str(tmp_path))
    try:
        for version in ("1.0", "1.1", "1.0"):
            (package / "DESCRIPTION").write_text(f"Package: mine\nVersion: {version}\n")
            found.add(method.installation())
    finally:
        baseenv[".libPaths"](before)
    assert len(found) == 2
