import shlex

import pytest


def test_each_claim_has_a_row_in_the_summary_and_in_the_failure(run):
    result = run("@mark(TRUE, FALSE, method=right, design=TINY)\ndef test_a(): '''Nothing.'''")
    result.assert_outcomes(failed=1)
    table = [
        "right on Design(*",
        "  claim  * estimate  bounds (99%) * reps  verdict",
        "  type1 <= 0.5 * 0.000  [[]0.000, 0.4*[]] * 10  PASS",
        "  type1 >= 0.5 * FAIL",
        '    replay: pytest "test_it.py::test_a" --modelsel-replay=0',
    ]
    result.stdout.fnmatch_lines(
        [
            "*_ test_a _*",
            *table,
            "*= modelsel =*",
            "test_it.py::test_a",
            *table,
            "1 claim passed, 1 failed; 1 test failed, in * s",
        ]
    )


def test_verdicts_are_coloured(run):
    result = run("@mark(TRUE, method=right, design=TINY)\ndef test_a(): pass", "--color=yes")
    assert "\x1b[32mPASS" in result.stdout.str()


def test_claims_add_up_and_the_closest_option_wins(run):
    result = run("""
        pytestmark = mark(ms.type1 <= 0.9, method=greedy, design=TINY, reps=11, seed=1)

        @mark(ms.type1 <= 0.8, method=broken)
        class Base: pass

        @mark(method=right, reps=12)
        class TestIt(Base):
            @mark(ms.type1 <= 0.7, reps=13, seed=2)
            @pytest.mark.parametrize("k", [pytest.param(0, marks=mark(ms.type1 <= 0.6, reps=14))])
            def test_a(self, k): pass
    """)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(
        ["right on *", "*seed 2", *(f"*<= 0.{k} * 14  PASS" for k in "9876")]
    )


def test_method_and_design_come_from_arguments_and_fixtures(run):
    result = run("""
        @pytest.fixture
        def modelsel_design():
            return ms.designs.davey(n=7)

        @mark(TRUE)
        @pytest.mark.parametrize("design", [ms.designs.davey(n=n) for n in (5, 6)])
        @pytest.mark.parametrize("method", [right, greedy])
        def test_grid(method, design): pass

        @mark(TRUE, method=right)
        def test_default(): pass
    """)
    result.assert_outcomes(passed=3, failed=2)
    result.stdout.fnmatch_lines(["*= modelsel =*", "greedy on davey(n=6)*", "right on davey(n=7)*"])


def test_the_body_runs_first_and_its_failure_or_skip_stands(run):
    result = run("""
        pytestmark = mark(TRUE, method=broken, design=TINY)
        def test_fails(): assert 1 == 2
        def test_skips(): pytest.skip()
    """)
    result.assert_outcomes(failed=1, skipped=1)
    result.stdout.no_fnmatch_line("*ZeroDivisionError*")


def test_the_claims_of_a_unittest_case_are_judged(run):
    run("""
        import unittest

        @mark(method=right, design=TINY)
        class Case(unittest.TestCase):
            @mark(TRUE)
            def test_true(self): pass
            @mark(FALSE)
            def test_false(self): pass
            @mark(FALSE)
            def test_skipped(self): self.skipTest("no")
    """).assert_outcomes(passed=1, failed=1, skipped=1)


def test_xfail_accepts_a_verdict_and_no_crash(run):
    result = run("""
        pytestmark = pytest.mark.xfail(raises=ms.ClaimFailure, strict=True)
        @mark(FALSE, method=right, design=TINY)
        def test_verdict(): pass
        @mark(FALSE, method=broken, design=TINY)
        def test_crash(): pass
        @mark(ms.type1["x0"] <= 0.1, method=right, design=TINY)
        def test_slip(): pass
    """)
    result.assert_outcomes(xfailed=1, failed=2)
    result.stdout.fnmatch_lines(
        [
            "broken raised ZeroDivisionError*",
            "    return 1 / 0",
            'replay: pytest "test_it.py::test_crash" --modelsel-replay=0',
            "0 claims passed, 1 failed as expected; 2 tests failed, in *",
        ]
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("@mark(method=right)\ndef test_a(): pass", "*has no claim*"),
        ("@mark\ndef test_a(): pass", "*has no claim*"),
        ("@mark(method=right)\ndef test_a(modelsel_study): pass", "*has no claim*"),
        ("@mark(method=right)\ndef test_a(modelsel_data): pass", "*has no claim*"),
        ("@mark(TRUE)\ndef test_a(): pass", "*no method to study*"),
        ("@mark(TRUE, method=right, desing=TINY)\ndef test_a(): pass", "*mean 'design'*"),
        ("@mark(TRUE, right)\ndef test_a(): pass", "*is not a claim*"),
        ("@mark(ms.type1, method=right)\ndef test_a(): pass", "*has no limit*"),
        ("@mark(ms.type1)\ndef test_a(): pass", "*has no limit*"),
        ("@mark(TRUE, method=right)\nasync def test_a(): pass", "*async test*"),
        ("@pytest.mark.modelsell(TRUE, method=right)\ndef test_a(): pass", "*'modelsell' holds*"),
        (
            "@mark(0.01 <= ms.type1 <= 0.1, method=right)\ndef test_a(): pass",
            "*between(low, high)*",
        ),
        ("def f(X, y=None): pass\n@mark(f)\ndef test_a(): pass", "*method=f*"),
        ("@pytest.mark.modelsel(right)\ndef test_a(): pass", "*method=right*"),
        ("def test_a(modelsel): modelsel(right, TINY).shows(FALSE)", "*never looked at it*"),
        ("def test_a(modelsel): print(modelsel(right, TINY).shows(FALSE))", "*never looked at it*"),
        ("def test_a(modelsel): assert modelsel(right, TINY)", "*no truth value*"),
        ("def test_a(modelsel): assert TRUE", "*no truth value*"),
        ("def test_a(modelsel): assert all(modelsel(right, TINY).shows(FALSE).verdicts)", "*FAIL"),
        ("def test_a(request): request.applymarker(mark(FALSE, method=right))", "*FAIL"),
        (
            "@mark(design=TINY)\n@pytest.mark.parametrize('method', [right])\n"
            "def test_a(method, modelsel_study, modelsel_data): pass",
            "*has no claim*",
        ),
        (
            "@pytest.fixture(scope='module')\ndef shared(modelsel): return modelsel(right)\n"
            "@mark(design=TINY)\ndef test_a(shared): pass",
            "*cannot take its design from the marker*",
        ),
        (
            "@pytest.fixture\ndef late(modelsel):\n    yield\n"
            "    modelsel(right, TINY).shows(FALSE)\n"
            "def test_a(late): pass",
            "*never looked at it*",
        ),
    ],
)
def test_no_slip_passes_unjudged(run, source, message):
    result = run(source, "-Wignore")
    assert result.ret in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
    result.stdout.fnmatch_lines([message])


def test_the_fixtures(run):
    result = run("""
        @pytest.fixture(scope="module")
        def shared(modelsel):
            return modelsel(lambda X, y: ["x1"])

        @mark(TRUE, method=right, design=TINY, seed=3, reps=20)
        def test_marked(
            modelsel, modelsel_study, modelsel_design, modelsel_data, modelsel_datasets
        ):
            assert modelsel_design is modelsel_study.design is modelsel(right).design is TINY
            assert modelsel_data.y.equals(modelsel_study.replay(0)[0].y)
            assert len(modelsel_datasets) == 20
            assert modelsel_datasets[5:][-1].y.equals(TINY.draw(3, 19).y)

        @mark(method=right, design=TINY)
        def test_asks_its_study(modelsel_study):
            assert modelsel_study.estimate(ms.type1).value == 0

        @mark(design=TINY)
        def test_only_data(modelsel_data):
            assert len(modelsel_data.X) == 5

        def test_shared(shared, modelsel_data):
            assert repr(shared.design) == repr(modelsel_data.design) == "binder(n=200, snr=1)"
            assert not shared.shows(FALSE)
    """)
    result.assert_outcomes(passed=4)
    result.stdout.fnmatch_lines(
        ["test_it.py::test_shared", "*FAIL", "*expects this study not to pass"]
    )


def test_a_failed_assert_carries_its_table(run):
    result = run("def test_a(modelsel): assert modelsel(right, TINY).shows(FALSE)")
    result.stdout.fnmatch_lines(["E * type1 >= 0.5 * FAIL", "*= modelsel =*"])


def test_the_replay_command_reruns_the_offending_replication(pytester, write, monkeypatch):
    write("""
        @pytest.mark.parametrize("name", ["$(a) `b` \\"c\\" 'd'"])
        @mark(ms.type1 <= 0.01, method=coin, design=TINY, reps=30)
        def test_a(name, modelsel_study):
            print(f"worst {modelsel_study.values(ms.type1).max():.3f}")
    """)
    pytester.makeini("[pytest]")
    monkeypatch.chdir(pytester.mkdir("elsewhere"))
    lines = pytester.runpytest("..", "--modelsel-seed=4").outlines
    worst = next(line for line in lines if line.startswith("worst")).split()[1]
    _, _, *arguments = shlex.split(next(line for line in lines if "replay:" in line))
    assert arguments[-1] == "--modelsel-seed=4"
    result = pytester.runpytest(*arguments)
    result.assert_outcomes(skipped=1)
    result.stdout.fnmatch_lines(["*selected: * (stated)", f"  type1 = {worst}"])


def test_a_replay_never_passes_and_lets_the_methods_error_through(run):
    result = run(
        """
        def asserting(X, y):
            assert False, "inside the method"

        @mark(ms.type2_shape <= 0.5, method=lambda X, y: ms.Fit(predict=lambda X: X.x6))
        def test_marked(): pass
        def test_two_studies(modelsel):
            assert modelsel(right, TINY).shows(FALSE)
            assert not modelsel(greedy, TINY).shows(TRUE)
        def test_crash(modelsel):
            assert modelsel(right, TINY).shows(TRUE)
            assert modelsel(asserting, TINY).shows(TRUE)
        def test_unrelated(): pass
        """,
        "--modelsel-replay=3",
    )
    result.assert_outcomes(skipped=2, failed=1, passed=1)
    result.stdout.fnmatch_lines(
        [
            "E * inside the method",
            "  x1: not selected",
            "  x6: slope not decreasing",
            "*3 of greedy",
        ]
    )


def test_a_replay_reaches_the_claims_past_estimates_failures_and_shared_reports(run):
    result = run(
        """
        @pytest.fixture(scope="module")
        def report(modelsel):
            return modelsel(right, TINY).shows(ms.type1 <= 0)

        def test_first(report): assert report
        def test_second(report): assert report
        def test_estimate(modelsel):
            assert modelsel(right, TINY).estimate(ms.size).reps == 1
            assert modelsel(greedy, TINY).shows(TRUE).verdicts[0]
        def test_failures(modelsel):
            assert modelsel(broken, TINY).shows(ms.failures <= 0.5)
            assert modelsel(coin, TINY).shows(TRUE)
        """,
        "--modelsel-replay=3",
    )
    result.assert_outcomes(skipped=3, failed=1)
    result.stdout.fnmatch_lines(["E * ZeroDivisionError*", "*3 of greedy", "*3 of coin"])


def test_one_tests_claim_on_failures_does_not_excuse_anothers(run):
    run("""
        @pytest.fixture(scope="module")
        def study(modelsel):
            return modelsel(lambda X, y: [1 // int(y[0] < 1)], TINY)

        def test_claims(study):
            assert study.shows(ms.failures <= 0.6)
            assert study.estimate(ms.size, ms.failures)[0].reps < 200
        def test_does_not(study): study.estimate(ms.size)
    """).assert_outcomes(passed=1, failed=1)
