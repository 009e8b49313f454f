import numpy as np
import pytest
from scipy import stats

import pytest_modelsel as ms
from pytest_modelsel.studies.comparing import compare


def test_each_row_is_what_a_study_of_that_method_and_design_estimates(coin, tiny):
    methods, grid = {"rare": coin(0.1), "often": coin(0.6)}, ms.Grid(tiny, n=[3, 4], snr=[1, 2])
    measures = [ms.type1, ms.size.median()]
    results = compare(methods, grid, measures, reps=15, seed=3)
    summary, long = results.summary(), results.replications()
    assert list(summary) == ["method", "n", "snr", "measure", "estimate", "mcse", "reps"]
    assert list(long) == ["method", "n", "snr", "replication", "measure", "value"]
    assert (len(summary), len(long)) == (2 * 4 * 2, 2 * 4 * 2 * 15)
    study = ms.Study(methods["often"], grid[2], reps=15, seed=3)
    for measure in measures:
        chosen = f"method == 'often' and n == 4 and snr == 1 and measure == '{measure}'"
        expected = study.estimate(measure)
        (row,) = summary.query(chosen).itertuples()
        assert (row.estimate, row.mcse, row.reps) == (expected.value, expected.mcse, 15)
        assert long.query(chosen).value.tolist() == study.values(measure).tolist()
        assert long.query(chosen).replication.tolist() == list(range(15))


def test_each_data_set_is_drawn_once_and_a_paired_gap_fits_nothing_twice(coin):
    draws, fits = [], []

    def observe(rng, X, y):
        draws.append(len(X))
        return X, y

    def often(X, y, rng):
        fits.append(1)
        return coin(0.6)(X, y, rng)

    design = ms.Design(ms.covariates.normal(10), {"x1": 1.0}, n=7, observe=observe)
    design.draw()
    draws.clear()
    gap = ms.size - ms.size.of(often)
    results = compare({"rare": coin(0.1), "often": often}, design, [ms.size, gap], reps=12)
    assert (draws.count(7), len(fits)) == (12, 12)
    sizes = results.replications().query("measure == 'size'").groupby("method").value
    gaps = sizes.get_group("rare").to_numpy() - sizes.get_group("often").to_numpy()
    row = results.summary().iloc[1]
    assert (row.estimate, row.mcse) == pytest.approx((gaps.mean(), stats.sem(gaps)))


def test_failures_are_counted_and_do_not_end_the_study(coin, tiny):
    def fragile(X, y):
        return [0 // int(y[0] < 0.5)]

    failing = sum(tiny.draw(0, r).y[0] >= 0.5 for r in range(30))
    results = compare([fragile, coin(0)], tiny, ms.size, reps=30)
    table = results.summary().set_index("method")
    assert table.reps.tolist() == [30 - failing, 30]
    assert table.failed.tolist() == [failing, 0]
    assert results.replications().value.isna().sum() == failing > 0
    assert "fragile failed, first in replication" in results.notes[0]


def test_a_measure_with_nothing_to_count_on_one_design_is_missing_there(coin, tiny):
    grid = ms.Grid({"none": ms.designs.null(), "one": tiny})
    table = compare([coin(0)], grid, [ms.type2], reps=2).summary()
    assert table.design.tolist() == ["none", "one"]
    assert (np.isnan(table.estimate[0]), table.reps.tolist()) == (True, [0, 2])


def test_printing_leaves_out_no_column(coin, tiny):
    lines = repr(compare({"long" * 30: coin(0)}, tiny, ms.size, reps=2)).splitlines()
    assert lines[0].split() == ["method", "measure", "estimate", "mcse", "reps"]


def test_names_stay_text_in_a_notebook(coin, tiny):
    assert "<b>" not in compare({"<b>": coin(0)}, tiny, [ms.size], reps=2)._repr_html_()


def never(X, y):
    pytest.fail("fitted")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"methods": never}, "not a set of methods"),
        ({"methods": {}}, "no method"),
        ({"methods": [never, never]}, "Two of the methods"),
        ({"methods": [never, 3]}, "not callable"),
        ({"measures": [ms.type1 <= 0.1]}, "not a measure"),
        ({"measures": []}, "no measure"),
        ({"measures": [ms.size, ms.type1["x99"]]}, "no variable 'x99'"),
        ({"designs": ms.worst(ms.Grid(ms.designs.davey, n=[9]))}, "Give a grid"),
        ({"designs": ms.Grid(lambda method: ms.designs.davey(), method=[1])}, "names a column"),
        ({"rep": 5}, "Did you mean 'reps'"),
        ({"reps": 10**13}, "memory"),
    ],
)
def test_bad_arguments_are_refused_before_any_fit(tiny, changes, cause):
    with pytest.raises(ms.InputError, match=cause):
        compare(**{"methods": [never], "designs": tiny, "measures": [ms.size]} | changes)


def test_notes_call_each_method_by_its_name_in_the_tables(tiny):
    methods = {"first": lambda X, y: 1 / 0, "second": lambda X, y: 1 / 0}
    notes = compare(methods, tiny, ms.size, reps=2).notes
    assert [note.partition(",")[0] for note in notes] == ["first failed", "second failed"]


def test_an_error_calls_a_lambda_by_its_name_in_the_tables_and_can_be_replayed(tiny):
    with pytest.raises(ms.UnanswerableError, match=r"(?s)but mine returned.*seed=3\)\.replay\(0\)"):
        compare({"mine": lambda X, y: []}, tiny, ms.pmse, reps=2, seed=3)
