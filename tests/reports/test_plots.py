import io
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg

import pytest_modelsel as ms
from pytest_modelsel import plots
from pytest_modelsel.errors import FitError, InputError
from pytest_modelsel.methods import Lasso, size_curve


def line(ax, label):
    (found,) = (each for each in ax.lines if each.get_label() == label)
    return found.get_xydata().T


def texts(ax):
    return [text.get_text() for text in ax.texts]


def slope_only(X, y):
    return ms.Fit(predict=lambda X: X["x2"])


@pytest.fixture(scope="module")
def study(small):
    return ms.Study(slope_only, small, reps=12)


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
@pytest.mark.parametrize("name", ["curves", "inclusion", "residuals", "effects", "correlations"])
def test_names_appear_as_typed(awkward, parsed, name):
    given = awkward.study.design if name in ("effects", "correlations") else awkward.study
    figure, svg = getattr(plots, name)(given), io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    assert {"<script>", "$x_$", '_"体重"'} <= set(parsed(svg.getvalue()).drawn)


def test_curves_draws_the_variables_asked_for(study):
    noise, slope = plots.curves(study, ["x3", "x2"]).axes
    assert texts(noise) == ["x3", "noise, nonlinear in 0 of 12"]
    x, y = line(slope, "mean of the fits")[:, :-1]
    assert y == pytest.approx(x - x.mean())


def test_inclusion_tells_the_truth_by_marker_as_well_as_colour(study):
    (ax,) = plots.inclusion(study).axes
    assert [line(ax, truth)[0].tolist() for truth in ("nonlinear", "linear")] == [[0], [1]]
    assert len({each.get_marker() for each in ax.lines}) == 3


def test_complexity_and_pmse_draw_the_studys_own_figures(study):
    cells = [float(text) for text in texts(plots.complexity(study).axes[0])[:9]]
    assert cells == [1, 0, 0, 0, 1, 0, 1, 0, 0]
    median = plots.pmse(study).axes[0].lines[0].get_xdata()[0]
    assert median == pytest.approx(np.median(study.values(ms.pmse)))


def test_bounds_end_at_the_verdict(study):
    (ax,) = plots.bounds(study, ms.type2 <= 0.05).axes
    assert ax.lines[0].get_xydata()[-1].tolist() == [12, 0.5]
    assert texts(ax) == ["type2 <= 0.05", "FAIL"]


def test_compare_leaves_a_gap_where_a_method_cannot_answer(study, small):
    axes = plots.compare(study, ms.Study(lambda X, y: ["x3"], small, reps=3)).axes
    values = {texts(ax)[0]: ax.lines[0].get_xdata().tolist() for ax in axes}
    assert values["type2"] == [0.5, 1]
    assert values["type2_shape"] == pytest.approx([0.5, np.nan], nan_ok=True)
    assert axes[3].get_yticklabels()[0].get_text() == "slope_only"


def test_compare_tells_lambdas_apart(small):
    methods = lambda X, y: ["x1"], lambda X, y: ["x2"]
    ax = plots.compare(*(ms.Study(method, small, reps=2) for method in methods)).axes[0]
    labels = [label.get_text() for label in ax.get_yticklabels()]
    assert labels == ["lambda X, y: ['x1']", "lambda X, y: ['x2']"]


def test_on_a_grid_bounds_name_their_design_and_other_figures_refuse(small):
    study = ms.Study(lambda X, y: list(X)[: len(X) // 10], ms.Grid(small, n=[10, 30]))
    assert "n=30" in plots.bounds(study, ms.type1 <= 0.2).axes[0].get_xlabel()
    with pytest.raises(InputError, match="about one design"):
        plots.inclusion(study)


def test_residuals_leave_out_the_rows_in_which_a_covariate_is_missing(small):
    design = small.replace(observe=lambda rng, X, y: (X.mask(rng.random(X.shape) < 0.2), y))
    study = ms.Study(lambda X, y: ms.Fit(predict=lambda X: X["x2"].fillna(0)), design)
    data = design.draw()
    x, y = line(plots.residuals(study, "x1").axes[0], "residuals")
    seen = data.X["x1"].notna()
    assert x.tolist() == data.X["x1"][seen].tolist()
    assert y == pytest.approx((data.y - data.X["x2"].fillna(0))[seen].to_numpy())


def test_a_variable_in_an_interaction_has_no_curve(small):
    design = small.replace(effects={("x1", "x2"): 1.0, "x3": 1.0})
    assert [texts(ax)[0] for ax in plots.effects(design).axes] == ["x3"]
    with pytest.raises(InputError, match="no curve of its own: x1"):
        plots.curves(ms.Study(slope_only, design), "x1")


def test_effects_draws_the_true_functions(small):
    x, y = plots.effects(small).axes[0].lines[0].get_xydata().T
    assert y == pytest.approx(x**2)


def test_correlations_are_those_of_the_population():
    design = ms.designs.null(ms.covariates.normal(3, ms.covariates.ar1(0.5)))
    drawn = plots.correlations(design).axes[0].images[0].get_array()
    assert drawn[0].tolist() == pytest.approx([1, 0.5, 0.25], abs=4 / 20_000**0.5)


def test_the_smooth_is_locally_quadratic(small):
    exact = ms.Study(slope_only, small.replace(error_variance=1e-12))
    x, y = line(plots.residuals(exact, "x1", replication=2).axes[0], "smooth")
    assert x[0] == exact.design.draw(replication=2).X["x1"].min()
    assert y == pytest.approx(x**2, abs=1e-4)


def test_too_many_ties_leave_out_the_smooth_and_say_so():
    def mostly_zero(rng, n):
        return pd.DataFrame({"x2": rng.normal(size=n) * (rng.random(n) < 0.2)})

    (ax,) = plots.residuals(ms.Study(slope_only, ms.designs.null(mostly_zero))).axes
    assert "no smooth" in texts(ax)[1]


def test_cox_residuals_are_martingale_residuals(small):
    design = small.replace(family="cox")
    data = design.draw()
    model = PHReg(data.y["time"], data.X, data.y["event"]).fit()
    study = ms.Study(lambda X, y: ms.Fit(linear_predictor=lambda X: X @ model.params), design)
    time, event = data.y.to_numpy().T
    risk = np.exp(data.X.to_numpy() @ model.params)
    jumps = event / [risk[time >= t].sum() for t in time]
    expected = event - risk * [jumps[time <= t].sum() for t in time]
    assert line(plots.residuals(study, "x1").axes[0], "residuals")[1] == pytest.approx(expected)


def test_size_curve_draws_both_errors(small):
    data = small.draw()
    table = size_curve(data.X, data.y, cv=4)
    (ax,) = plots.size_curve(table).axes
    assert line(ax, "in sample")[1].tolist() == table["in_sample"].tolist()
    assert line(ax, "out of sample")[1].tolist() == table["out_of_sample"].tolist()


def test_the_lasso_path_names_variables_as_they_enter_and_ends_at_least_squares():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(50, 2)) * [1, 100], columns=["_a", "$x_$"])
    y = X @ [1, 0.05]
    figure = plots.lasso_path(Lasso(cv=3).fit(X, y), X[["$x_$", "_a"]])
    (ax,) = figure.axes
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == ["$x_$", "_a"]
    assert ax.lines[0].get_ydata()[-1] == pytest.approx(0.05 * X["$x_$"].std(ddof=0), rel=1e-3)
    assert figure._repr_png_()[0].startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["curves", "complexity", "pmse", "residuals"])
def test_a_figure_that_the_fits_cannot_give_says_why(small, name):
    with pytest.raises(FitError, match="returned only a list of names"):
        getattr(plots, name)(ms.Study(lambda X, y: ["x1"], small, reps=2))


@pytest.mark.parametrize("name", sorted({*plots.__all__} - {"by", "nested_loop", "zip"}))
def test_every_figure_refuses_a_wrong_argument_and_a_missing_extra(name, monkeypatch):
    with pytest.raises(InputError, match=r"is not a|has no path"):
        getattr(plots, name)("x1")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match=r"pytest-modelsel\[report\]"):
        getattr(plots, name)("x1")


def test_an_unknown_variable_is_refused(study):
    with pytest.raises(InputError, match="Did you mean 'x1'"):
        plots.curves(study, "x11")


def test_matplotlib_loads_only_for_a_figure_and_pyplot_never():
    code = (
        "import sys, pytest_modelsel as ms; ms.plots; assert 'matplotlib' not in sys.modules;"
        "ms.plots.effects(ms.designs.null(ms.covariates.normal(1)))._repr_png_();"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
