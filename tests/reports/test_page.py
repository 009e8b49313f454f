import math
import re
import sys
from dataclasses import replace

import matplotlib
import pytest

import pytest_modelsel as ms
from pytest_modelsel.display import table as claims
from pytest_modelsel.errors import InputError
from pytest_modelsel.records import Drift, Run
from pytest_modelsel.reports import extra, glossary
from pytest_modelsel.reports.page import page as page_of
from pytest_modelsel.studies.report import Report
from pytest_modelsel.studies.tables import OVERALL


def page(records):
    return page_of(Run(records))


def keeps(*names):
    return lambda X, y: list(names)


@pytest.fixture(scope="module")
def records(recorded, small):
    """Two records of one study, a second method that prints alike, and a second design."""
    first, second = (ms.Study(keeps(*n), small, reps=12) for n in (["x1"], ["x1", "x3"]))
    elsewhere = ms.Study(keeps("x1"), small.replace(n=50), reps=12)
    return [
        recorded(first, ms.type1 <= 0.9, ms.type1 <= 0.01, test="test_a"),
        recorded(first, ms.size <= 2.9, test="test_b"),
        recorded(second, ms.type1 <= 0.1, test="test_c"),
        recorded(elsewhere, test="test_d"),
    ]


@pytest.fixture(scope="module")
def html(records):
    return page(records)


def section(html, name):
    return re.search(f'<section id="{name}">.*?</section>', html, re.DOTALL)[0]


def test_claims_come_worst_first_in_words_and_link_to_their_study(html, parsed):
    top = parsed(section(html, "claims"))
    words = re.findall("✗ FAIL|\\? UNDECIDED|✓ PASS", top.text)
    assert words == ["✗ FAIL", "? UNDECIDED", "✓ PASS", "✓ PASS"]
    assert top.values("href") == ["#study-2", "#study-1", "#study-1", "#study-1"]


def test_records_of_one_study_share_a_section_and_lookalike_methods_do_not(html):
    assert html.count('<section id="study-') == 3
    assert re.findall("<code>(test_.)</code>", section(html, "study-1")) == ["test_a", "test_b"]


def test_only_studies_of_one_design_are_set_side_by_side(html, parsed):
    compared = section(html, "methods")
    assert parsed(compared).values("href") == ["#study-1", "#study-2"]
    assert re.findall(r'data-name="type1">([\d.]+)', compared) == ["0.000", "1.000"]


def test_designs_that_only_print_alike_are_not_compared(recorded):
    effects = {"x1": lambda x: x**2}, {"x1": lambda x: x**3}
    designs = [ms.Design(ms.covariates.normal(2), effect, n=20) for effect in effects]
    assert repr(designs[0]) == repr(designs[1])
    assert 'id="methods"' not in page([recorded(ms.Study(keeps("x1"), d, reps=2)) for d in designs])


def test_the_page_is_the_same_whatever_the_order_of_records_and_the_users_style(records, html):
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        assert page(records[::-1]) == html


def test_every_reference_stays_within_the_page(html, parsed):
    found = parsed(html)
    ids = found.values("id")
    assert len(ids) == len(set(ids))
    links = found.values("href") + found.values("xlink:href") + found.values("src")
    links += re.findall(r"url\((.*?)\)", html)
    assert set(links) <= {"#", "data:,", *(f"#{name}" for name in ids)}


def test_a_study_says_what_was_simulated_and_how_to_replay_it(html, parsed):
    text = parsed(section(html, "study-2")).text
    for part in (
        "12 data sets",
        "40 rows and 3 covariates",
        "1 nonlinear, 1 linear, 1 noise",
        "error variance 1 ",
        "fixed in advance",
        "pytest test_c --modelsel-replay=0",
        "x3: selected in 12 of 12",
        f"Python {sys.version.split()[0]}",
    ):
        assert part in text


def test_drifts_notes_and_suggestions_are_shown_without_any_detail(records, parsed):
    drift = Drift("type2", "drifted", 0.1, 0.4, 0.2, 0.5, 0.5, False, 50, 3, 7)
    changes = {"drifts": [drift], "notes": ["warned <once>"], "suggestions": ["ms.size <= 2"]}
    html = page([replace(records[3], detail=None, **changes)])
    assert "DRIFT, 0.100 then, 0.400 now" in parsed(section(html, "claims")).text
    for part in ("warned <once>", "ms.size <= 2,", "--modelsel-replay=7 --modelsel-seed=3"):
        assert part in parsed(section(html, "study-1")).text


def test_a_run_without_studies_says_so():
    assert "No study ran" in page([])


def test_names_appear_as_typed_in_the_text_and_in_the_drawings(awkward, parsed):
    found = parsed(page([awkward.record]))
    assert "script" not in [tag for tag, _ in found.tags]
    assert {*awkward.names, *map(str, awkward.claims)} <= set(found.drawn)
    for name in (*awkward.names, "</title><script>$m_$", "test_a[<script>]"):
        assert name in found.text


def test_the_gauge_puts_estimate_and_bounds_where_they_lie_beside_the_limit(records, parsed):
    figures = {"low": -math.inf, "high": 1.0, "lower": 2.0, "estimate": 3.0, "upper": math.inf}
    tags = parsed(claims.row(records[0], replace(records[0].verdicts[0], **figures), "")).tags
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


def test_every_measure_in_the_table_is_explained():
    assert [str(m) for m in OVERALL if not glossary.meaning(str(m))] == []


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
        """
    )
    result = pytester.runpytest_subprocess("-n", "1", "--modelsel-html=page.html")
    result.assert_outcomes(passed=1, failed=1)
    found = parsed((pytester.path / "page.html").read_text(encoding="utf-8"))
    assert {"missed in 0 of 12", "missed in 12 of 12"} <= set(found.drawn)
    assert {"claims", "methods", "study-1", "study-2"} <= set(found.values("id"))
