"""No run is green, or reads as green, although a claim was false or never judged."""

import json
import shlex
import signal
import sys
from xml.etree import ElementTree

import pytest


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("mark(ms.type1 <= 0.5, method=right)\ndef test_a(): pass", "*type1 <= 0.5, at *py:*"),
        ("class TestA:\n    mark(ms.fdr <= 0.5)\n    def test_a(self): pass", "*thrown away*"),
        ("def test_a(): ms.type1 <= 0.5", "*thrown away*"),
        ("def test_a(): claim = ms.type1.between(0.1, 0.5)", "*thrown away*"),
        ("@mark(TRUE, method=right, design=TINY)\ndef test_a(): ms.fdr <= 0.5", "*thrown away*"),
        (
            "def test_a():\n    c = ms.fdr <= 0.5\n    assert ms.Study(right, TINY).shows(TRUE)",
            "*thrown away*",
        ),
        ("def test_a(): ms.Study(right, TINY).shows(FALSE)", "*never looked at it*"),
        ("ms.Study(right, TINY).shows(FALSE)\ndef test_a(): pass", "*At *test_it.py:*"),
        (
            "@pytest.fixture(scope='module')\n"
            "def report(): return ms.Study(right, TINY).shows(FALSE)\n"
            "def test_a(report): pass",
            "*never looked at it*",
        ),
        (
            "import unittest\nclass Case(unittest.TestCase):\n"
            "    def test_a(self): ms.Study(right, TINY).shows(FALSE)",
            "*never looked at it*",
        ),
        (
            "@mark(TRUE, method=right, design=TINY)\n"
            "@pytest.mark.parametrize('method', [greedy])\ndef test_a(method): pass",
            "*gives method=right*greedy*",
        ),
        (
            "@pytest.fixture\ndef design(): return ms.designs.davey()\n"
            "@mark(TRUE, method=right, design=TINY)\ndef test_a(design): pass",
            "*Leave design= out of the marker*",
        ),
        (
            "@mark(TRUE, method=right, design=TINY)\n"
            "@pytest.mark.parametrize('modelsel_design', [TINY.replace(n=6)])\n"
            "def test_a(modelsel_design): pass",
            "*Leave design= out of the marker*",
        ),
        (
            "def scaled(size):\n"
            "    def effect(x): return size * x\n"
            "    return TINY.replace(effects={'x1': effect})\n"
            "@mark(TRUE, method=right, design=scaled(1))\n"
            "@pytest.mark.parametrize('design', [scaled(2)])\ndef test_a(design): pass",
            "*Leave design= out of the marker*",
        ),
        (
            "class Keeps(list):\n"
            "    def __call__(self, X, y): return list(self)\n"
            "    def __repr__(self): return 'Keeps'\n"
            "@mark(TRUE, method=Keeps(['x1']), design=TINY)\n"
            "@pytest.mark.parametrize('method', [Keeps(TINY.noise)])\ndef test_a(method): pass",
            "*Leave method= out of the marker*",
        ),
        (
            "@mark(TRUE, method=greedy, design=TINY)\n"
            "@mark(ms.type2 <= 0.5, method=right, design=TINY)\ndef test_a(): pass",
            "*method=greedy would never be studied*",
        ),
        (
            "@pytest.mark.parametrize('design', [ms.designs.null])\n"
            "def test_a(modelsel, design): assert modelsel(right).shows(TRUE)",
            "*is not a design*",
        ),
    ],
)
def test_a_slip_is_red(run, source, message):
    result = run(source)
    assert result.ret in (pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.INTERRUPTED)
    result.stdout.fnmatch_lines([message])


def test_claims_and_reports_that_are_used_are_no_slip(run):
    run("""
        KEPT = [ms.fdr <= 0.3]
        REPORT = ms.Study(right, TINY).shows(FALSE)

        @pytest.fixture(scope="module")
        def shared(): return ms.Study(right, TINY).shows(FALSE)

        def test_first(shared): pass
        def test_looks(shared): assert not shared and not REPORT
        def test_printed(): print(ms.type1 <= 0.5)
        def test_raised():
            with pytest.raises(ms.ClaimError):
                ms.Study(right, TINY).shows(3, ms.type1 <= 0.5)
        def test_skipped():
            claim = ms.type1 <= 0.5
            pytest.skip()
        @pytest.mark.parametrize("claim", [ms.type1 <= 0.5])
        def test_parameter(claim): pass
        @mark(TRUE, method=right, design=TINY)
        @pytest.mark.parametrize(("method", "design"), [(right, TINY), ("a word", None)])
        def test_no_conflict(method, design): pass
        @mark(TRUE, method=ms.methods.Stepwise(), design=ms.designs.davey(50))
        @mark(ms.size <= 9, design=ms.designs.davey(n=9).replace(n=50))
        @pytest.mark.parametrize("method", [ms.methods.Stepwise()])
        def test_equal_is_no_conflict(method): pass
    """).assert_outcomes(passed=8, skipped=1)


def test_a_claim_that_an_expected_error_kept_from_its_study_is_no_slip(run):
    result = run("""
        @pytest.mark.parametrize("bare", [False, True])
        def test_bad_study(modelsel, bare):
            claim = ms.type1 <= 0.5
            with pytest.raises(ms.InputError):
                (ms.Study if bare else modelsel)(right, TINY, reps=0).shows(claim)
        def test_bad_neighbour():
            with pytest.raises(ms.ClaimError):
                ms.Study(right, TINY).shows(ms.type1 <= 0.5, ms.type2 <= 2)
        def test_bad_design():
            claim = ms.type1 <= 0.5
            with pytest.raises(ms.DesignError):
                ms.Study(right, TINY.replace(n=-1)).shows(claim)
        def test_bad_sign():
            with pytest.raises(ms.ClaimError):
                ms.Study(right, TINY).shows(ms.type1 <= 0.5, ms.type2 < 0.5)
        def test_slip_afterwards():
            with pytest.raises(ms.InputError):
                ms.Study(right, TINY, reps=0)
            ms.type1 <= 0.5
    """)
    result.assert_outcomes(passed=5, failed=1)
    result.stdout.fnmatch_lines(["FAILED*test_slip_afterwards*"])


def test_a_doctest_may_show_a_failed_report(run):
    source = '''
        def example():
            """
            >>> claim = ms.type2 <= 0.5
            >>> ms.Study(right, TINY).shows(FALSE)
            <Report: type1 >= 0.5: FAIL>
            """
    '''
    run(source, "--doctest-modules").assert_outcomes(passed=1)


def test_a_marked_test_is_an_error_without_the_plugin(pytester, write, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write("""
        @mark(TRUE, method=right, design=TINY)
        def test_marked(): pass
        def test_plain(): assert ms.Study(right, TINY).shows(TRUE)
    """)
    result = pytester.runpytest("-Wignore")
    result.assert_outcomes(passed=1, errors=1)
    result.stdout.fnmatch_lines(["*-p pytest_modelsel.plugin*"])


def test_an_xfail_can_tell_a_fail_from_an_undecided(run):
    run("""
        pytestmark = pytest.mark.xfail(raises=ms.ClaimRefuted, strict=True)
        @mark(FALSE, method=right, design=TINY)
        def test_refuted(): pass
        @mark(ms.type1 <= 0.01, method=right, design=TINY, reps=12)
        def test_undecided(): pass
    """).assert_outcomes(xfailed=1, failed=1)


def test_unittest_can_expect_a_failure(run):
    run("""
        import unittest

        @mark(method=right, design=TINY)
        class Case(unittest.TestCase):
            @unittest.expectedFailure
            @mark(FALSE)
            def test_false(self): pass
            @unittest.expectedFailure
            @mark(TRUE)
            def test_true(self): pass
    """).assert_outcomes(xfailed=1, failed=1)


FAILING = """
    @mark(TRUE, method=right, design=TINY)
    def test_sound(): pass
    @mark(TRUE, method=broken, design=TINY)
    def test_crash(): pass
    @mark(ms.type1 <= ms.type1.saved() + 0.1, method=right, design=TINY)
    def test_no_baseline(): pass
    @pytest.mark.xfail(strict=True)
    @mark(TRUE, method=right, design=TINY)
    def test_xpass(): pass
    def test_assert(): assert ms.Study(right, TINY, reps=2).estimate(ms.size).value == 7
    @pytest.fixture
    def lacking(): raise OSError("no data")
    def test_setup(lacking, modelsel): pass
    def test_property(): ms.properties.check(lambda X, y: [X.columns[0]], "column_order")
    def test_no_fixture(absent, modelsel): pass
    def test_unrelated(): assert False
"""


@pytest.mark.parametrize("options", [[], ["-n1"]], ids=str)
def test_every_failed_test_that_used_the_plugin_is_named_and_counted(pytester, run, options):
    result = run(FAILING, "--modelsel-json=r.json", "--modelsel-html=r.html", *options)
    result.stdout.fnmatch_lines(["2 claims passed; 7 tests failed, in *"])
    result.stdout.fnmatch_lines(["*= modelsel =*", "*fixture 'absent' not found*", "2 claims *"])
    failed = json.loads((pytester.path / "r.json").read_text())["failed_tests"]
    causes = {
        "crash": "ZeroDivisionError",
        "no_baseline": "has no baseline",
        "xpass": "XPASS",
        "assert": "== 7",
        "setup": "no data",
        "property": "column_order",
        "no_fixture": "fixture 'absent' not found",
    }
    assert [each["test"] for each in failed] == [f"test_it.py::test_{name}" for name in causes]
    page = (pytester.path / "r.html").read_text(encoding="utf-8")
    for each, cause in zip(failed, causes.values(), strict=True):
        assert cause in each["error"]
        assert page.index(each["test"]) < page.index("test_sound")


def test_a_failing_test_leaves_its_baseline_alone(pytester, run):
    source = """
        @pytest.fixture
        def late():
            yield
            assert {teardown}
        @mark(TRUE, method={method}, design=TINY, reps=20)
        def test_a(late): pass
    """
    run(source.format(method="right", teardown=True), "--modelsel-save")
    (path,) = pytester.path.glob("modelsel_baselines/*/*")
    before = path.read_text()
    for method, teardown in (("greedy", True), ("coin", False)):
        result = run(source.format(method=method, teardown=teardown), "--modelsel-save")
        result.stdout.fnmatch_lines(["*left as it was*"])
        assert path.read_text() == before


def test_a_tests_studies_share_the_risk_of_a_false_drift(pytester, run):
    source = """
        def method(X, y, rng): return rng.random(10) < {rate}
        def study(modelsel, risk): return modelsel(method, TINY, reps=40, risk=risk)

        @mark(ms.type1 <= 0.9, method=method, design=TINY, reps=40, risk=0.12)
        def test_three(modelsel):
            assert study(modelsel, 0.12).shows(ms.type1 <= 0.9)
            assert study(modelsel, 0.12).shows(ms.type1 <= 0.9)

        @pytest.mark.parametrize(
            "k", [pytest.param(0, marks=mark(risk=0.12 / k)) for k in (2, 6, 3)]
        )
        @mark(ms.type1 <= 0.9, method=method, design=TINY, reps=40)
        def test_alone(k): pass
    """
    run(source.format(rate=0.3), "--modelsel-save").assert_outcomes(passed=4)
    run(source.format(rate=0.29), "--modelsel-compare", "--modelsel-json=r.json")
    studies = json.loads((pytester.path / "r.json").read_text())["studies"]
    bounds = [study["drifts"][0]["upper"] for study in studies]
    assert bounds[:3] == pytest.approx(bounds[3:])
    assert len(set(bounds[:3])) == 3


@pytest.mark.skipif(pytest.version_tuple < (9,), reason="native TOML came with pytest 9")
def test_numbers_in_native_toml(pytester, run):
    pytester.makepyprojecttoml("[tool.pytest]\nmodelsel_risk = 0.05\nmodelsel_reps = 30")
    result = run("@mark(TRUE, method=right, design=TINY)\ndef test_a(): pass")
    result.stdout.fnmatch_lines(["*(95%)*", "* 30  PASS"])


@pytest.mark.parametrize(("family", "holder"), [("xunit2", "testsuite"), ("xunit1", "testcase")])
def test_verdicts_are_properties_where_the_schema_allows_them(pytester, run, family, holder):
    source = "@mark(TRUE, method=right, design=TINY)\ndef test_a(): pass"
    run(source, "--junitxml=r.xml", f"-ojunit_family={family}")
    tree = ElementTree.parse(pytester.path / "r.xml")
    assert len(tree.findall(f".//{holder}/properties/property")) == 1
    assert len(tree.findall(".//property")) == 1


def test_a_name_that_the_terminal_cannot_encode_leaves_the_table_whole(
    pytester, write, monkeypatch
):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    write("""
        right.__name__ = "\\u03bb"
        @mark(TRUE, FALSE, method=right, design=TINY)
        def test_a(): pass
    """)
    rows = ["  type1 <= 0.5 *PASS", "  type1 >= 0.5 *FAIL"]
    pytester.runpytest_subprocess().stdout.fnmatch_lines([*rows, "*= modelsel =*", *rows])


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_leaves_reports_of_the_tests_that_had_finished(pytester, write):
    write("""
        import os, pytest_modelsel.plugin.progress
        pytest_modelsel.plugin.progress._LOG_SECONDS = 0
        @mark(TRUE, method=right, design=TINY)
        def test_finished(): pass
        def test_killed(): os.kill(os.getpid(), 9)
    """)
    result = pytester.runpytest_subprocess("--modelsel-json=r.json", "--modelsel-html=r.html")
    assert result.ret == -signal.SIGKILL
    result.stdout.fnmatch_lines(["modelsel: *test_finished: 1 replications, 0/1 claims settled"])
    report = json.loads((pytester.path / "r.json").read_text())
    assert (report["finished"], len(report["studies"])) == (False, 1)
    assert "test_finished" in (pytester.path / "r.html").read_text(encoding="utf-8")


def test_a_study_that_only_estimates_is_reported(pytester, run):
    source = "def test_a(modelsel): modelsel(coin, TINY, reps=9).estimate(ms.size, ms.fdr)"
    run(source, "--modelsel-json=r.json").assert_outcomes(passed=1)
    (study,) = json.loads((pytester.path / "r.json").read_text())["studies"]
    assert [(each["measure"], each["reps"]) for each in study["estimates"]] == [
        ("size", 9),
        ("fdr", 9),
    ]


def test_the_replay_command_reaches_the_design_that_failed(pytester, run):
    result = run("""
        @pytest.mark.parametrize("name", ["100% $x", "plain"])
        @mark(TRUE, method=lambda X, y: list(X)[: len(X)], design=ms.Grid(TINY, n=[2, 9, 3]))
        def test_a(name, modelsel_datasets):
            assert [len(data.X) for data in modelsel_datasets[:4]] == [2, 9, 3, 2]
    """)
    result.stdout.fnmatch_lines(["    on ms.Design(*n=9*"])
    command = next(line for line in result.outlines if "replay:" in line)
    assert not set(command) & set("%$'\\")
    result = pytester.runpytest(*shlex.split(command)[2:])
    result.assert_outcomes(skipped=1, deselected=1)
    result.stdout.fnmatch_lines(["  type1 = 0.889"])


def test_a_replay_command_holds_no_character_that_a_shell_acts_on_between_quotes(run):
    live = '"$`\\!%<>&|^\u201c\u201d\u201e'
    source = f"""
        @pytest.mark.parametrize("k", {[*live, "plain word"]!a})
        @mark(FALSE, method=right, design=TINY)
        def test_a(k): pass
    """
    unescaped = "disable_test_id_escaping_and_forfeit_all_rights_to_community_support=1"
    lines = run(source, "-o", unescaped, "--tb=no", "-rN").stdout.lines
    *by_key, by_name = (line.split("replay: ")[1] for line in lines if "replay: " in line)
    assert by_name.startswith('pytest "test_it.py::test_a[plain word]" ')
    assert len(set(by_key)) == len(live)
    assert all(command.startswith('pytest "test_it.py" --modelsel-test=') for command in by_key)


def test_text_that_is_not_unicode_does_not_end_a_run_under_xdist(run):
    source = r"""
        def fragile(X, y): raise OSError("no file \udc80")
        def test_a(modelsel): assert modelsel(fragile, TINY).shows(ms.failures >= 0.5)
    """
    run(source, "-n1").assert_outcomes(passed=1)
