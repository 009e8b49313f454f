import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel import covariates as c
from pytest_modelsel import designs
from pytest_modelsel.designs.costs import costs
from pytest_modelsel.errors import DesignError

N = 60_000

# The signal variances are published, or are beta' Sigma beta worked by hand.
PUBLISHED = [
    (designs.davey(), 1000, 10, 5, 5.0, 25),
    (designs.friedman_silverman(), 100, 10, 5, 6.30, 1),
    (designs.lin_zhang(), 100, 10, 4, 2.08 + 0.80 + 3.30 + 9.45, 1.74),
    (designs.tibshirani(), 20, 8, 3, 21.25, 9),
    (designs.tibshirani(example=2), 20, 8, 8, 0.85**2 * 20.015625, 9),
    (designs.tibshirani(example=3), 20, 8, 1, 25, 4),
    (designs.sparse_linear(rho=0.5, snr=2), 100, 10, 5, 11.125, 11.125 / 2),
    (designs.kipruto_sauerbrei(snr=2), 100, 15, 7, 5.25 + 0.3 + 0.7, 6.25 / 2),
]


@pytest.mark.parametrize(("design", "n", "p", "true", "signal", "noise"), PUBLISHED, ids=str)
def test_a_design_has_its_published_moments(design, n, p, true, signal, noise):
    assert design.draw().X.shape == (n, p)
    assert len(design.linear + design.nonlinear) == true
    assert design.error_variance == pytest.approx(noise)
    data = design.replace(n=N).draw()
    assert data.signal.var() == pytest.approx(signal, rel=0.02)
    assert (data.y - data.signal).var() == pytest.approx(noise, rel=0.02)


def test_lin_and_zhangs_large_example():
    design = designs.lin_zhang(p=60)
    assert (design.n, design.error_variance, len(design.noise)) == (500, 0.5184, 48)
    x = np.linspace(0, 1, 7)
    assert design.effects["x12"](x) == pytest.approx(2 * design.effects["x4"](x))
    assert design.effects["x6"](x) == pytest.approx(1.5 * (2 * x - 1) ** 2)


@pytest.mark.parametrize(
    ("options", "first", "second"), [({"t": 1}, 0.5, 0.5), ({"rho": 0.5}, 0.5, 0.25)]
)
def test_lin_and_zhangs_correlations(options, first, second):
    X = designs.lin_zhang(N, **options).draw().X
    assert X.corr().x1[["x2", "x3"]].tolist() == pytest.approx([first, second], abs=0.015)
    assert X.min().min() >= 0
    assert X.max().max() <= 1


@pytest.mark.parametrize(
    ("beta_type", "expected"),
    [
        (1, [1, 0, 0, 1, 0, 0, 1]),
        (2, [1, 1, 1, 0, 0, 0, 0]),
        (3, [10, 5.25, 0.5, 0, 0, 0, 0]),
        (5, [1, 1, 1, 0.5, 0.25, 0.125, 0.0625]),
    ],
)
def test_the_sparse_patterns(beta_type, expected):
    data = designs.sparse_linear(p=7, s=3, beta_type=beta_type).draw()
    assert data.signal == pytest.approx(data.X.to_numpy() @ expected)


def test_the_null_design_has_no_signal_on_any_covariates():
    design = designs.null(designs.binder().covariates)
    assert len(design.noise) == 17
    assert not design.draw().signal.any()


@pytest.mark.parametrize(
    ("correlation", "expected"),
    [
        (None, np.eye(4)),
        (c.ar1(-0.6), (-0.6) ** np.abs(np.subtract.outer(range(4), range(4)))),
        (c.compound_symmetry(-0.3), 1.3 * np.eye(4) - 0.3),
        (c.blocks(2, 0.7), np.kron(np.eye(2), [[1, 0.7], [0.7, 1]])),
        (0.5 * np.eye(4) + 0.5, 0.5 * np.eye(4) + 0.5),
    ],
)
def test_normals_have_their_covariance(correlation, expected):
    X = c.normal(4, correlation)(np.random.default_rng(0), N)
    assert X.cov().to_numpy() == pytest.approx(expected, abs=0.02)


def test_margins_combine_with_their_own_moments():
    mixed = (
        c.uniform(1, 2, 8)
        + c.binary(1, 0.2)
        + c.truncated(1)
        + c.uniform(2, correlation=c.ar1(0.5))
    )
    X = mixed(np.random.default_rng(0), N)
    assert list(X) == ["x1", "x2", "x3", "x4", "x5"]
    assert X.mean().tolist() == pytest.approx([5, 0.2, 0, 0.5, 0.5], abs=0.02)
    assert X.var().tolist() == pytest.approx([3, 0.16, 0.7737, 1 / 12, 1 / 12], rel=0.03)
    assert X.x4.corr(X.x5) == pytest.approx(6 / np.pi * np.arcsin(0.25), abs=0.01)


def test_the_covariates_of_the_reviewed_papers():
    rng = np.random.default_rng(0)
    assert c.zhang()(rng, 100).nunique().tolist() == [100] * 10 + [2] * 2
    assert c.binder_tutz(6)(rng, N).abs().max().tolist() == pytest.approx([2] * 6, abs=0.01)
    found = c.avalos(0.5)(rng, N).corr().x4[["x3", "x5", "x6", "x7"]]
    assert found.tolist() == pytest.approx([0, 0.5, 0.25, 0], abs=0.015)


def test_the_costs_of_the_papers_example():
    first, second, third, stand_in, unrelated = costs(
        np.array([0.5, 0.4, 0.2, 0.3, 0.1]), np.arange(5) < 3
    )
    assert second + third + stand_in == pytest.approx(0.6)
    assert (first, unrelated) == (0.5, 0.2)


def test_independent_noise_variables_all_cost_the_same():
    costs = designs.davey().describe().cost
    assert costs.tolist() == pytest.approx([30**-0.5] * 10, abs=0.003)


@pytest.mark.parametrize(
    ("design", "text"),
    [
        (designs.binder(n=500), "binder(n=500, snr=1)"),
        (designs.binder().replace(n=50, snr=4), "binder(n=50, snr=4)"),
        (
            designs.binder(family="cox", forced=["x2"]),
            "binder(n=200, snr=1, family='cox', forced=['x2'])",
        ),
        (designs.davey().replace(snr=2), "davey(n=1000, snr=2)"),
        (designs.null(c.binary(3)), "null(covariates=binary(3), n=200)"),
        (
            ms.Design(c.normal(2, c.ar1(0.5)), {"x2": np.exp}, n=30, snr=3),
            "Design(covariates=normal(2, correlation=ar1(0.5)), effects={'x2': exp}, n=30, snr=3)",
        ),
    ],
)
def test_a_design_prints_as_the_call_that_makes_it(design, text):
    assert repr(design) == text
    again = eval(text, {**vars(designs), **vars(c), "Design": ms.Design, "exp": np.exp})
    assert np.array_equal(again.draw().y, design.draw().y)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: designs.tibshirani(example=4), "example cannot be 4"),
        (lambda: designs.lin_zhang(t=1, rho=0.5), "both set"),
        (lambda: designs.sparse_linear(s=11), "only 10 columns"),
        (lambda: designs.davey(effects={("x1", "x2"): 1}), "its own effects"),
        (lambda: c.normal(0), "cannot be 0"),
        (lambda: c.truncated(1, 8.5, 10), "hardly ever"),
        (lambda: c.ar1(1), "rho cannot be 1"),
        (lambda: c.normal(5, c.compound_symmetry(-0.3)), "not positive definite"),
        (lambda: c.normal(2, [[1, 2], [2, 1]]), "not positive definite"),
        (lambda: c.normal(2, [[1, 0.1], [0.5, 1]]), "not symmetric"),
        (lambda: c.normal(2, 0.5), "not a square matrix"),
        (lambda: c.normal(3, np.eye(2)), "2 x 2, for 3"),
        (lambda: c.normal(4, c.blocks(3, 0.5)), "do not divide"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(write, cause):
    with pytest.raises(DesignError, match=cause):
        write()


def test_replace_gives_what_the_catalogue_would():
    for changed in (
        designs.davey(family="binomial").replace(family="gaussian"),
        designs.davey(snr=2).replace(snr=None),
    ):
        assert (repr(changed.replace(n=5)), changed.error_variance) == ("davey(n=5)", 25)
    assert designs.binder(error_variance=2).replace(family="binomial").snr == 1
    assert len(designs.sparse_linear().replace(p=20).noise) == 15
