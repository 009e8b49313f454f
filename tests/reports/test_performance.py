import io

import numpy as np
import pytest
import statsmodels.api as sm

import pytest_modelsel as ms
from pytest_modelsel.reports import performance
from pytest_modelsel.studies.comparing import compare


@pytest.fixture(scope="module")
def results(coin, tiny):
    grid = ms.Grid(tiny, n=[20, 2, 200], snr=[1, 4])
    return compare({"$x^$": coin(0.2), "_b": coin(0.7)}, grid, [ms.type1, ms.size], reps=10)


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return figure


def test_by_draws_each_methods_estimates_in_the_order_of_the_keyword(results):
    figure = drawn(performance.by(results, x="n"))
    rows = results.summary().query("measure == 'size' and snr == 4 and method == '_b'")
    rows, ax = rows.sort_values("n"), figure.axes[3]
    assert ax.lines[1].get_ydata().tolist() == rows.estimate.tolist()
    assert [label.get_text() for label in ax.get_xticklabels()] == ["2", "20", "200"]
    assert np.diff(ax.get_xticks(), 2) == pytest.approx(0)  # a log scale
    top = ax.collections[1].get_paths()[0].vertices[:, 1].max()
    assert top == pytest.approx((rows.estimate + 1.96 * rows.mcse).max())
    for each in figure.axes:
        low, high = each.get_ylim()
        assert all(low < y < high for line in each.lines for y in line.get_ydata())
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["$x^$", "_b"]


def test_the_nested_loop_has_a_step_for_each_design(results):
    panel, loops = drawn(performance.nested_loop(results, ms.type1)).axes
    rows = results.summary().query("measure == 'type1' and method == '_b'")
    assert panel.patches[1].get_data().values.tolist() == rows.estimate.tolist()
    assert [text.get_text() for text in loops.texts] == ["n: 20, 2, 200", "snr: 1, 4"]


def test_the_zip_plot_changes_colour_at_the_coverage():
    def too_sure(X, y):
        fitted = sm.OLS(y, X).fit()
        return ms.Fit(list(X) if y[0] < 5 else [], intervals=fitted.conf_int(0.4))

    study = ms.Study(too_sure, ms.designs.davey(40), reps=30)
    (ax,) = drawn(performance.zip(study, "x1")).axes
    covers, misses = (np.array(lines.get_segments()) for lines in ax.collections)
    coverage = study.estimate(ms.coverage["x1"].given_selected())
    assert (len(covers) + len(misses), coverage.reps < 30) == (coverage.reps, True)
    assert covers[..., 1].max() < 100 * coverage.value < misses[..., 1].min()
    assert ((covers[:, 0, 0] <= 1) & (covers[:, 1, 0] >= 1)).all()


def test_the_zip_plot_draws_endless_intervals_and_counts_failures():
    def one_sided(X, y):
        return ms.Fit(["x1"], intervals={"x1": (y[0] * (1 // int(y[1] > 0)), np.inf)})

    design = ms.designs.davey(40)
    lows = [y[0] for y in (design.draw(0, r).y for r in range(20)) if y[1] > 0]
    (ax,) = drawn(performance.zip(ms.Study(one_sided, design, reps=20), "x1")).axes
    ends = np.array([line for lines in ax.collections for line in lines.get_segments()])[..., 0]
    assert sorted(ends[:, 0]) == sorted(lows)
    assert set(ends[:, 1]) == {ax.get_xlim()[1]}
    assert ax.get_title().endswith(f"failed in {20 - len(lows)}")


def test_no_method_or_design_hides_another_and_failures_are_told(coin, tiny):
    grid = ms.Grid(lambda kind, snr: tiny.replace(snr=snr), kind=["a", "b"], snr=[1, 1 + 1e-9])
    methods = {"sound": coin(0), "twin": coin(0), "broken": lambda X, y: 1 / 0}
    figure = drawn(performance.by(compare(methods, grid, ms.size, reps=3), x="kind"))
    assert [ax.get_title() for ax in figure.axes] == ["snr = 1.0", "snr = 1.000000001"]
    sound, twin, _ = (bars.lines[0].get_xdata() for bars in figure.axes[0].containers)
    assert (sound < twin).all()
    assert figure.legends[0].get_texts()[2].get_text() == "broken (up to 3 replications lost)"


def test_bad_arguments_are_refused(results, coin, tiny):
    with pytest.raises(ms.InputError, match="no keyword 'p'"):
        performance.by(results, x="p")
    with pytest.raises(ms.InputError, match="no measure 'fdr'"):
        performance.nested_loop(results, ms.fdr)
    with pytest.raises(ms.InputError, match="only one design"):
        performance.by(compare([coin(0)], tiny, ms.size, reps=2))
    with pytest.raises(ms.FitError, match="needs intervals"):
        performance.zip(ms.Study(coin(0), tiny), "x1")
