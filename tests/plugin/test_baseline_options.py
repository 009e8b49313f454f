import pytest

SOURCE = """
    def method(X, y, rng):
        return rng.random(10) < {rate}

    @mark(TRUE, {more} method=method, design=TINY.replace(n={n}), reps=200)
    def test_a(): pass
"""


def source(rate=0.1, n=5, more=""):
    return SOURCE.format(rate=rate, n=n, more=more)


def stored(pytester):
    return {path: path.read_text() for path in pytester.path.glob("modelsel_baselines/*/*")}


def test_compare_fails_on_drift_with_no_change_to_the_test(run):
    run(source(), "--modelsel-save").assert_outcomes(passed=1)
    same = run(source(), "--modelsel-compare", "--modelsel-seed=random")
    same.assert_outcomes(passed=1)
    same.stdout.fnmatch_lines(["*type1: identical in 200 replications"])
    slight = run(source(0.102), "--modelsel-compare")
    slight.assert_outcomes(passed=1)
    slight.stdout.fnmatch_lines(["*cannot exclude a drift of +0.0*"])
    worse = run(source(0.2), "--modelsel-compare", "--modelsel-seed=7")
    worse.assert_outcomes(failed=1)
    worse.stdout.fnmatch_lines(["*PASS", "*type1: DRIFT*", "*replay=* --modelsel-seed=0"])


def test_saved_pairs_on_the_baselines_own_seed(run):
    claim = "ms.type1 <= ms.type1.saved() + 0.05,"
    run(source(more=claim), "--modelsel-save", "--modelsel-seed=3").assert_outcomes(passed=1)
    result = run(source(more=claim), "--modelsel-seed=random")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["*saved() + 0.05 * 0.000 *PASS"])
    run(source(0.3, more=claim)).assert_outcomes(failed=1)


def test_a_baseline_that_does_not_fit_never_passes(pytester, run):
    def fails(text, cause):
        result = run(text, "--modelsel-compare")
        result.assert_outcomes(failed=1)
        result.stdout.fnmatch_lines([cause, "*--modelsel-save*"])

    fails(source(), "*has no baseline*")
    run(source(), "--modelsel-save")
    fails(source(n=6), "*another design*")
    fails(source(more="ms.fwer <= 0.9,"), "*before fwer was claimed*")
    (path,) = stored(pytester)
    path.write_text("{")
    fails(source(), "*damaged*")


def test_a_partial_run_loses_no_other_baseline(pytester, run):
    text = """
        def test_two_studies(modelsel):
            assert modelsel(coin, TINY, reps=20).shows(TRUE)
            {stop}
            assert modelsel(right, TINY, reps=30).shows(TRUE)

        @mark(TRUE, method={method}, design=TINY)
        def test_other(): pass
    """
    whole = text.format(stop="", method="coin")
    run(whole, "--modelsel-save").assert_outcomes(passed=2)
    before = stored(pytester)
    assert sum('"reps": 500' in content for content in before.values()) == 1
    run(whole, "--modelsel-save", "-k", "other").assert_outcomes(passed=1)
    run(text.format(stop="1 / 0", method="broken"), "--modelsel-save").assert_outcomes(failed=2)
    assert stored(pytester) == before
    run(whole, "--modelsel-compare").assert_outcomes(passed=2)


def test_a_baseline_that_cannot_be_written_fails_the_run(pytester, run):
    (pytester.path / "modelsel_baselines").write_text("in the way")
    result = run(source(), "--modelsel-save")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["could not write *"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "def test_a(modelsel):\n    for method in {}:\n"
            "        study = modelsel(lambda X, y: method(X, y), TINY, reps=30)\n"
            "        assert study.shows(ms.type2 <= 0.5)",
            "*has 1 studies, and had 2*",
        ),
        (
            "from functools import partial\n@mark(ms.type2 <= 0.5, design=TINY, reps=30)\n"
            "@pytest.mark.parametrize('method', [*map(partial, {})])\n"
            "def test_a(method): pass",
            "*have changed places*",
        ),
    ],
)
def test_a_study_never_inherits_the_baseline_of_one_that_was_removed(run, text, cause):
    run(text.format("[greedy, right]"), "--modelsel-save")
    result = run(text.format("[right]"), "--modelsel-compare")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([cause])


def test_drift_fails_a_test_that_reads_only_the_verdicts(run):
    text = """
        def test_a(modelsel):
            assert modelsel({}, TINY, reps=50).shows(ms.size <= 9).verdicts[0].outcome == "pass"
    """
    run(text.format("right"), "--modelsel-save").assert_outcomes(passed=1)
    result = run(text.format("lambda X, y: list(X)[:6]"), "--modelsel-compare")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["A measure has drifted.", "*baseline was saved for right"])


def test_two_measures_of_one_name_cannot_share_a_baseline(run):
    result = run(
        """
        def test_a(modelsel):
            study = modelsel(right, TINY, reps=20)
            for value in (0, 0.1):
                assert study.shows(ms.measure(bounds=(0, 1))(lambda *_: value) <= 0.9)
        """,
        "--modelsel-save",
    )
    result.stdout.fnmatch_lines(["*Two different measures are called*"])
