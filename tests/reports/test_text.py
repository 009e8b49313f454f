import math
from dataclasses import replace

import pytest

from pytest_modelsel.display import names, text
from pytest_modelsel.records import Record, Run, Verdict


def verdict(claim, outcome, estimate, lower, upper, reps, notes=(), replay=None):
    return Verdict(
        claim, outcome, estimate, lower, upper, reps, -math.inf, 1, False, list(notes), 0, replay
    )


def record(*verdicts, **fields):
    return Record("MFP()", "binder(n=500, snr=1)", 0, 0.01, "shown", 112, list(verdicts), **fields)


def test_the_table_is_aligned():
    shown = record(
        verdict("type1 <= 0.1", "pass", 0.055, 0.012, 0.099, 112),
        verdict("type2_shape[x6] <= 0.15", "fail", 0.312, 0.151, 0.508, 77, ["x6: why"], 4),
        command='pytest "t.py::test"',
    )
    assert text.table(shown) == [
        "MFP() on binder(n=500, snr=1), seed 0",
        "  claim                       estimate  bounds (99%)     reps  verdict",
        "  type1 <= 0.1                   0.055  [0.012, 0.099]    112  PASS",
        "  type2_shape[x6] <= 0.15        0.312  [0.151, 0.508]     77  FAIL",
        "    x6: why",
        '    replay: pytest "t.py::test" --modelsel-replay=4',
    ]
    assert text.totals(Run([shown])) == "1 claim passed, 1 failed, in 0.0 s"


def test_long_claims_notes_and_figures_stay_within_80_columns():
    row = verdict(
        "type2[" + "a name, " * 20 + "] <= 1",
        "undecided",
        -4e106,
        -math.inf,
        1e9,
        20000,
        ["word " * 50],
    )
    lines = text.table(record(row, notes=["x" * 200]))
    assert max(map(len, lines)) <= 80
    assert "".join(lines).count("name") == 20


def test_the_totals_say_which_outcomes_were_expected():
    failed, undecided = (verdict("a", kind, 1, 0, 2, 9) for kind in ("fail", "undecided"))
    expected = record(undecided, expected=True, reason="too few rows")
    run = Run([record(failed), expected, replace(record(undecided), rule="not_refuted")])
    assert text.totals(run).startswith(
        "0 claims passed, 1 failed, 1 not refuted, 1 undecided as expected,"
    )
    assert text.table(expected)[-1].endswith("not to pass: too few rows")


def test_rounding_noise_is_no_estimate_but_a_tiny_unit_is():
    noise = verdict("ped0 <= 1", "pass", 3.7e-17, 0, 0.9, 20)
    assert text.estimate(noise) == "0.000"
    assert text.estimate(replace(noise, high=1e-16)) == "3.7e-17"


@pytest.mark.parametrize(
    "middles", [("1", "2", "10"), ("a" * 30 + "1", "a" * 30 + "2", "b" * 30 + "1", "b" * 30 + "2")]
)
def test_shortened_names_stay_distinct(middles):
    given = [f"concentration_of_marker_{middle}_in_serum_at_baseline" for middle in middles]
    shown = names.distinct([*given, "age"], 22)
    assert len(set(shown.values())) == len(given) + 1
    assert max(map(len, shown.values())) <= 22
    assert shown["age"] == "age"


def test_a_name_cannot_steer_the_terminal():
    lines = text.table(record(verdict("type1[\x1b[2J\n] <= 1", "fail", 1, 1, 1, 1, ["\x07"])))
    assert all(line.isprintable() for line in lines)
    assert r"type1[\x1b[2J\n]" in lines[2]


@pytest.mark.parametrize(
    ("lower", "upper", "shown"),
    [
        (2e-6, 0.2, "[0.000, 0.200]"),
        (2e-6, 3e-4, "[2.0e-06, 3.0e-04]"),
        (-0.0052, 0.0049, "[-0.0052, 0.0049]"),
        (0, math.inf, "[0.000, inf]"),
    ],
)
def test_small_bounds_keep_their_digits_where_those_matter(lower, upper, shown):
    assert text.pair(lower, upper) == shown


def test_a_bound_that_excludes_a_difference_of_zero_does_not_print_as_zero():
    row = replace(verdict("a <= b", "pass", -0.06, -0.134, -0.0002, 50), high=0, is_difference=True)
    assert text.bounds_of(row) == "[-0.134, -2.0e-04]"
