import json
import os
import re
import shutil
import sys
import sysconfig
from xml.etree import ElementTree

import pytest

SUITE = """
    @pytest.mark.parametrize("limit", [0.4, 0.1, 0.3])
    def test_fixture(modelsel, limit):
        assert modelsel(coin, TINY, reps=60).shows(ms.type1 <= limit)

    ODD = ms.designs.null(ms.covariates.resample(__import__("pandas").DataFrame({"<a&b>": [1, 2]})))

    @mark(ms.type1["<a&b>"] <= 0.5, method=lambda X, y: [], design=ODD, reps=20)
    def test_marked(): pass
"""


def summary(result):
    text = re.search(r"= modelsel =+\n(.*), in [\d.]+ s", result.stdout.str(), re.S)
    return text.group(1)


def test_the_command_line_beats_the_marker_which_beats_the_ini_file(pytester, run):
    pytester.makeini("[pytest]\nmodelsel_reps = 21\nmodelsel_seed = 1\nmodelsel_risk = 0.1")
    source = "@mark(TRUE, method=right, design=TINY, reps=22, seed=2)\ndef test_a(): pass"
    run(source, "--modelsel-reps=23").stdout.fnmatch_lines(["*seed 2", "*(90%)*", "* 23  PASS"])


def test_the_rule_and_max_reps_options(run):
    source = "@mark(ms.type1 <= 0.01, method=right, design=TINY)\ndef test_a(): pass"
    run(source, "--modelsel-max-reps=15").assert_outcomes(failed=1)
    result = run(source, "--modelsel-max-reps=15", "--modelsel-rule=not_refuted")
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["* 15  UNDECIDED"])


@pytest.mark.parametrize(
    "options",
    [
        "--modelsel-reps=0",
        "--modelsel-seed=lucky",
        "--modelsel-risk=nan",
        "--modelsel-rule=best",
        "--modelsel-replay=-1",
        "-o modelsel_jobs=many",
        "--modelsel-save --modelsel-compare",
        "--modelsel-json test_it.py",
        "--modelsel-json=test_it.py/report.json",
        "--modelsel-html=.",
    ],
)
def test_a_bad_option_stops_the_run_before_any_test(run, options):
    result = run("def test_a(): pass", *options.split())
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*modelsel*"])


def test_the_json_report_and_the_junit_properties(pytester, run):
    run(SUITE, "--modelsel-json=out/r.json", "--junitxml=r.xml").assert_outcomes(passed=3, failed=1)
    report = json.loads((pytester.path / "out/r.json").read_text())
    assert (report["format"], report["version"]) == ("pytest-modelsel report", 1)
    study = report["studies"][1]
    assert (study["test"], study["passed"]) == ("test_it.py::test_fixture[0.1]", False)
    assert list(study) == [
        *("test", "method", "design", "seed", "risk", "rule", "replications", "passed"),
        *("verdicts", "drifts", "notes", "suggestions", "estimates"),
    ]
    (verdict,) = study["verdicts"]
    assert list(verdict) == [
        *("claim", "outcome", "estimate", "lower", "upper", "reps", "low", "high"),
        *("approximate", "notes", "seed", "replay", "mcse", "measure", "is_difference", "slack"),
        *("cap", "design", "position", "blamed"),
    ]
    assert [verdict[key] for key in ("outcome", "low", "high")] == ["fail", None, 0.1]
    last = list(ElementTree.parse(pytester.path / "r.xml").iter("property"))[-1]
    assert last.get("name") == "modelsel: test_it.py::test_marked: type1[<a&b>] <= 0.5"
    assert last.get("value").startswith("PASS")


def test_summary_json_and_baselines_are_the_same_however_the_tests_are_run(pytester, write):
    write(SUITE)

    def outputs(*options):
        shutil.rmtree(pytester.path / "modelsel_baselines", ignore_errors=True)
        result = pytester.runpytest(
            "--modelsel-save", "--modelsel-json=r.json", "--junitxml=r.xml", *options
        )
        files = {path.name: path.read_text() for path in pytester.path.rglob("*.json")}
        properties = len(list(ElementTree.parse(pytester.path / "r.xml").iter("property")))
        return summary(result), files, properties

    plain = outputs()
    assert (len(plain[1]), plain[2]) == (4, 4)
    assert outputs("--ff") == plain
    assert outputs("--reruns=2") == plain
    assert outputs("-n2") == plain


def test_a_random_seed_is_picked_once_for_all_workers(run):
    text = run(SUITE, "--modelsel-seed=random", "-n2").stdout.str()
    (seed,) = set(re.findall(r"seed[ =](\d+)", text))
    assert f"--modelsel-seed={seed}" in text


def test_a_marker_without_claims_is_offered_some(run):
    result = run("@mark(method=coin, design=TINY)\ndef test_a(): pass", "--modelsel-suggest")
    result.assert_outcomes(skipped=1)
    claims = " ".join(line for line in result.outlines if line.startswith("    ms."))
    run(f"@mark({claims} method=coin, design=TINY, seed=1)\ndef test_a(): pass").assert_outcomes(
        passed=1
    )


def test_a_claim_that_any_method_meets_is_pointed_out(run):
    result = run("@mark(TRUE, method=coin, design=TINY)\ndef test_a(): pass", "--modelsel-suggest")
    result.stdout.fnmatch_lines(["*too loose: selecting nothing*"])


def test_an_unused_plugin_imports_no_numpy_and_is_registered_once(pytester):
    pytester.makeconftest("pytest_plugins = ['pytest_modelsel.plugin']")
    pytester.makepyfile("""
        import sys, pytest_modelsel
        def test_a():
            assert not {"numpy", "pandas"} & set(sys.modules)
    """)
    command = shutil.which("pytest", path=sysconfig.get_path("scripts"))
    result = pytester.run(command, "-p", "pytest_modelsel.plugin", "--strict-markers")
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*= modelsel =*")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress_shows_on_a_terminal_alone_and_leaves_nothing(
    pytester, write, monkeypatch, on_terminal
):
    import pty

    monkeypatch.delenv("CI", raising=False)
    write("""
        import pytest_modelsel.plugin.progress
        pytest_modelsel.plugin.progress._QUIET_SECONDS = 0
        @mark(TRUE, method=right, design=TINY)
        def test_a(): pass
    """)
    ours, theirs = pty.openpty() if on_terminal else os.pipe()
    process = pytester.popen([sys.executable, "-m", "pytest", "-q"], theirs, theirs)
    assert process.wait() == 0
    output = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    line = " 1 replications, 0/1 claims settled"
    drawn_and_erased = line + "\b" * len(line) + " " * len(line) + "\b" * len(line)
    assert (drawn_and_erased in output, "replications" in output) == (on_terminal, on_terminal)


def test_a_method_that_always_raises_gets_its_traceback_and_no_suggestion(run):
    result = run("@mark(method=broken, design=TINY)\ndef test_a(): pass", "--modelsel-suggest")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["    return 1 / 0"])
