import math
import re
import sys
from dataclasses import replace

import matplotlib
import pytest

import pytest_modelsel as ms
from pytest_modelsel.display import table
from pytest_modelsel.errors import InputError
from pytest_modelsel.records import Drift, Failure, Run
from pytest_modelsel.reports import canvas, extra
from pytest_modelsel.reports.page import Page
from pytest_modelsel.studies.report import Report


def keeps(*names):
    return lambda X, y: list(names)


@pytest.fixture(scope="module")
def records(recorded, small):
    """One study in two tests, a second method that prints alike, and a second design."""
    first, again = (ms.Study(keeps("x1"), small, reps=reps) for reps in (12, 14))
    second = ms.Study(keeps("x1", "x3"), small, reps=12)
    elsewhere = ms.Study(keeps("x1"), small.replace(n=50), reps=12)
    return [
        recorded(first, ms.type1 <= 0.9, ms.type1 <= 0.01, test="test_a"),
        recorded(again, ms.size <= 2.9, test="test_b"),
        recorded(second, ms.type1 <= 0.1, test="test_c"),
        recorded(elsewhere, test="test_d"),
    ]


@pytest.fixture(scope="module")
def html(records, page):
    return page(records)


def section(html, name):
    return re.search(f'<section id="{name}".*?</section>', html, re.DOTALL)[0]


def header(html):
    return re.search("<header.*?</header>", html, re.DOTALL)[0]


def badges(html):
    return re.findall('<span class="badge (\\w+)">(.*?)</span>', html)


def test_a_real_failure_comes_first_and_an_expected_one_is_quiet(records, page, parsed):
    expected = replace(records[2], expected=True, reason="it keeps x3")
    html = page([expected, records[0]])
    assert badges(section(html, "claims")) == [
        ("failing", "✗ UNDECIDED"),
        ("holding", "✓ PASS"),
        ("quiet", "○ FAIL"),
    ]
    assert badges(header(html)) == [
        ("failing", "1 claim undecided"),
        ("holding", "1 claim passed"),
        ("quiet", "1 claim failed as expected"),
    ]
    assert "not to pass: it keeps x3" in parsed(section(html, "claims")).text


def test_a_run_that_passed_shows_no_failure(records, page):
    html = page([replace(records[2], expected=True), records[1]])
    assert "✓ The run passed" in header(html)
    assert not re.search('class="[^"]*failing', html)


def test_a_drift_fails_the_run_although_every_claim_passed(records, page, parsed):
    drift = Drift("type2", "drifted", 0.1, 0.4, 0.2, 0.5, 0.5, False, 50, 3, 7)
    changes = {"drifts": [drift], "notes": ["warned <once>"], "suggestions": ["ms.size <= 2"]}
    html = page([replace(records[1], detail=None, **changes)])
    assert '<header class="failing"' in html
    assert badges(section(html, "claims")) == [("failing", "✗ DRIFT"), ("holding", "✓ PASS")]
    for part in ("warned <once>", "ms.size <= 2,", "--modelsel-replay=7 --modelsel-seed=3"):
        assert part in parsed(section(html, "study-1")).text


@pytest.mark.parametrize(
    ("run", "words"),
    [
        ({}, "No study ran"),
        ({"finished": False}, "The run has not finished"),
        ({"finished": False, "failures": [Failure("t", "boom")]}, "failed so far Unfinished."),
        ({"failed_elsewhere": 2}, "No study failed, but 2 tests without a study did"),
    ],
)
def test_the_first_screen_says_what_became_of_the_run(page, parsed, run, words):
    assert words in parsed(header(page([], **run))).text


def test_a_failed_test_shows_its_error_but_not_its_table_again(records, parsed):
    error = f"KeyError: <x9>\n{Report(replace(records[1]))}"
    html = Page().html(Run([replace(records[1], detail=None)], [Failure("test_b", error)]))
    assert re.search("<pre>(.*?)</pre>", html, re.DOTALL)[1] == "KeyError: &lt;x9&gt;\n"


def test_the_same_study_is_listed_once_and_lookalike_methods_are_told_apart(html, parsed):
    assert re.findall("<code>(test_.)</code>", section(html, "study-1")) == ["test_a", "test_b"]
    listed = re.findall(r'<a href="#study-\d">\d\. (.*?) on', section(html, "studies"))
    assert len(listed) == html.count('<section id="study-') == 3
    assert listed[0] != listed[1]


def test_only_studies_of_one_design_are_set_side_by_side_on_an_axis(html, parsed):
    compared = section(html, "methods")
    assert parsed(compared).values("href") == ["#study-1", "#study-2"]
    cells = re.findall(r'data-name="type1">([\d.]+).*?cx="([\d.]+)%', compared, re.DOTALL)
    assert cells == [("0.000", "0.0"), ("1.000", "100.0")]
    assert re.findall(r'<text x="([\d.]+)%"[^>]*>([^<]+)<', compared)[:3] == [
        ("0.0", "0"),
        ("50.0", "0.5"),
        ("100.0", "1"),
    ]


def test_designs_that_only_print_alike_are_not_compared(recorded, page):
    effects = {"x1": lambda x: x**2}, {"x1": lambda x: x**3}
    designs = [ms.Design(ms.covariates.normal(2), effect, n=20) for effect in effects]
    assert repr(designs[0]) == repr(designs[1])
    html = page([recorded(ms.Study(keeps("x1"), d, reps=2)) for d in designs])
    assert 'id="methods"' not in html
    assert 'id="study-2"' in html


def test_a_page_that_grows_draws_each_figure_once(records, monkeypatch):
    drawn = []
    monkeypatch.setattr(canvas, "svg", lambda *panel: drawn.append(panel) or "")
    page = Page()
    for count in (1, 2, 3, 3):
        html = page.html(Run(records[:0:-1][:count]))
    assert len(drawn) == html.count('class="drawing"') == 5


def test_the_users_matplotlib_style_does_not_reach_the_page(records):
    plain = Page().html(Run(records[3:]))
    with matplotlib.rc_context({"text.usetex": True, "lines.markersize": 20}):
        assert Page().html(Run(records[3:])) == plain


def test_every_reference_stays_within_the_page(html, parsed):
    found = parsed(html)
    ids = found.values("id")
    assert len(ids) == len(set(ids))
    links = found.values("href") + found.values("xlink:href") + found.values("src")
    links += re.findall(r"url\((.*?)\)", html)
    assert set(links) <= {"#", "data:,", *(f"#{name}" for name in ids)}


def test_what_was_simulated_can_be_pasted_into_a_paper(recorded, page, parsed):
    def flaky(X, y, rng):
        return ["x1"] if rng.random() < 0.5 else 1 / 0

    study = ms.Study(flaky, ms.designs.tibshirani(), reps=12, risk=0.05)
    html = page([recorded(study, ms.failures <= 0.99)])
    failed = round(12 * study.estimate(ms.failures).value)
    text = parsed(re.search('<div class="simulated">.*?</div>', html, re.DOTALL)[0]).text
    for part in (
        "based on Tibshirani (1996)",
        "12 data sets",
        "20 rows and 8 covariates",
        "0.50 (x1, x2)",
        "3 * x1 + 1.5 * x2 + 2 * x5",
        "error variance 9.",
        f"failed in {failed} of the 12 replications",
        "fixed in advance",
        "a false claim passed with a probability of at most 0.05",
        "Regression shrinkage and selection via the lasso",
        f"Python {sys.version.split()[0]}",
    ):
        assert part in text
    assert not re.search(r"--modelsel|\byou\b|[Rr]eplay", text)
    assert f"{failed} of 12 replications are left out: a fit failed" in parsed(html).text


def test_a_rivals_failures_are_not_taken_for_nothing_to_count(recorded, page, parsed, small):
    def rival(X, y):
        return [0 // int(y[0] > 0)]

    failed = sum(small.draw(0, r).y[0] <= 0 for r in range(12))
    study = ms.Study(lambda X, y: ["x1"], small, reps=12)
    record = recorded(study, ms.size <= ms.size.of(rival) + 0.5, ms.failures <= 0.5)
    assert f"{failed} of 12 replications are left out: a fit failed" in parsed(page([record])).text


def test_the_methods_text_names_what_rests_on_the_first_replications(recorded, page, parsed):
    design = ms.Design(ms.covariates.normal(2), {"x1": -1.0}, n=30, family="cox")
    study = ms.Study(lambda X, y: ms.Fit(linear_predictor=lambda X: -X["x1"]), design, reps=32)
    text = parsed(page([recorded(study, ms.ped0 <= 1)])).text
    assert re.search(r"The first 30 data sets alone gave [^.]*concordance", text)
    assert not re.search(r"alone gave [^.]*ped0", text)
    assert re.search(r"\d - 1 \* x1\. The response was an exponential survival time", text)
    assert "cap. The software" in text


def test_a_method_that_always_fails_still_gets_a_page(recorded, page, parsed, small):
    record = recorded(ms.Study(lambda X, y: 1 / 0, small, reps=12), ms.failures <= 0.2)
    assert parsed(page([record])).text.count("Not shown. The method failed in every") == 4


def test_a_second_value_of_a_measure_is_explained(recorded, page, parsed, small, coin):
    record = recorded(ms.Study(coin(0.5), small), ms.size <= 2.4, ms.type1 >= 0.95)
    late, early = record.verdicts
    assert early.reps < late.reps
    text = parsed(page([record])).text
    assert f"the claim has {early.estimate:.3f} from the first {early.reps} replications" in text


def test_a_row_says_its_slack_its_cap_and_that_it_is_a_difference(records, parsed):
    def said(**changes):
        verdict = replace(records[1].verdicts[0], **changes)
        return parsed(table.row(records[1], verdict, full=False).html()).text

    assert "at most 0.15, and a failure shows above 0.1" in said(high=0.1, slack=0.05)
    assert "at least 0.925" in said(low=0.95, high=math.inf, slack=0.025)
    assert "between 1 and 7.5" in said(cap=[1, 7.5])
    assert "difference" in said(is_difference=True)
    assert "difference" not in said()


@pytest.mark.parametrize("search", [False, True])
def test_figures_are_of_the_design_that_decided_the_claim(recorded, page, parsed, small, search):
    grid = ms.Grid(small, n=[10, 30, 20])
    designs = ms.worst(grid, fits=30) if search else grid
    record = recorded(ms.Study(lambda X, y: list(X)[: len(X) // 10], designs), ms.type1 <= 0.2)
    (found,) = record.detail.findings
    assert (found.position, found.recipe.n, found.inclusion.shares) == (1, 30, [1, 1, 1])
    assert "this one design, which decided type1 <= 0.2" in parsed(page([record])).text


def test_names_appear_as_typed_in_the_text_and_in_the_drawings(awkward, page, parsed):
    found = parsed(page([awkward.record]))
    assert "script" not in [tag for tag, _ in found.tags]
    assert set(awkward.names) <= set(found.drawn)
    for name in (
        *awkward.names,
        *map(str, awkward.claims),
        "</title><script>$m_$",
        "test_a[<script>]",
    ):
        assert name in found.text


def test_the_gauge_puts_estimate_and_bounds_where_they_lie_beside_the_limit(records, parsed):
    figures = {"low": -math.inf, "high": 1.0, "lower": 2.0, "estimate": 3.0, "upper": math.inf}
    tags = parsed(table.row(records[0], replace(records[0].verdicts[0], **figures)).html()).tags
    shapes = {attrs.get("class", tag): attrs for tag, attrs in tags}

    def at(shape, attribute):
        return float(shapes[shape][attribute].rstrip("%"))

    assert (at("rect", "x"), at("rect", "width")) == (0, at("limit", "x1"))
    assert at("limit", "x1") < at("circle", "cx") < at("bar", "x2") == 100
    assert at("bar", "x1") == pytest.approx((at("limit", "x1") + at("circle", "cx")) / 2, abs=0.1)


def test_jupyter_shows_a_report_without_counting_as_a_look(awkward, parsed):
    report = Report(awkward.record)
    found = parsed(report._repr_html_())
    assert "✗ FAILtype2_shape[<script>] <= 0.2" in found.text
    assert "script" not in [tag for tag, _ in found.tags]
    assert not report.looked_at
    assert not report


@pytest.mark.parametrize("module", ["jinja2", "matplotlib", "skmisc"])
def test_a_missing_extra_names_the_remedy(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r'(?s)cannot be imported.*pip install "\.\[report\]"'):
        extra.require()


def test_the_option_writes_the_page_under_xdist(pytester, parsed):
    pytester.makepyfile(
        """
        import pytest
        import pytest_modelsel as ms

        @pytest.mark.parametrize("name", ["x1", "x2"])
        def test_it(modelsel, name):
            design = ms.Design(ms.covariates.normal(2), {"x1": 1}, n=20)
            study = modelsel(lambda X, y: ms.Fit(predict=lambda X: X[name]), design, reps=12)
            assert study.shows(ms.type1 <= 0.5)

        def test_estimates(modelsel):
            modelsel(lambda X, y: ["x1"], ms.designs.davey(20), reps=3).estimate(ms.power["x2"])

        def test_unrelated():
            assert False
        """
    )
    result = pytester.runpytest_subprocess("-n", "1", "--modelsel-html=page.html")
    result.assert_outcomes(passed=2, failed=2)
    found = parsed((pytester.path / "page.html").read_text(encoding="utf-8"))
    assert {"missed in 0 of 12", "missed in 12 of 12"} <= set(found.drawn)
    assert {"claims", "methods", "study-1", "study-2"} <= set(found.values("id"))
    assert "1 test failed, and 1 test without a study" in found.text
    assert "estimates only" in found.text
    assert "power[x2]" in found.text
