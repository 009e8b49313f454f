"""Each kind of design works with claims, suggestions, baselines, workers and the page."""

import json

SOURCE = """
    import numpy as np, scipy.stats
    from sklearn.linear_model import LinearRegression

    def design(effects={"x1": 1.0}, **options):
        return ms.Design(ms.covariates.normal(3), effects, 30, **options)

    def masked(rng, X, y):
        return X.mask(rng.random(X.shape) < 0.1), y

    def product(X, y):
        return ms.Fit(predict=lambda X: X["x1"] * X["x2"], scores={"x1": 2, "x2": 2, "x3": 0})

    CASES = {
        "interaction": (product, design({("x1", "x2"): 1.0}), ms.type2_interaction <= 0.5),
        "scores": (product, design(shuffle_columns=True), ms.auc >= 0.3),
        "groups": (right, design(groups={"g": ["x1", "x2"]}), ms.type2.by_group() <= 0.5),
        "missing": (right, design(observe=masked, errors=scipy.stats.t(3)), TRUE),
        "outputs": (LinearRegression(), design({"x1": [1, -1]}), ms.pmse.median() <= 9),
        "classes": (right, design({"x1": [1, 0, -1]}, family="multinomial"), TRUE),
        "no noise": (LinearRegression(), design(snr=np.inf), TRUE),
        "own family": (right, design(family=ms.Family(lambda rng, s: rng.normal(s))), TRUE),
    }

    @pytest.mark.parametrize("name", CASES)
    def test_a(modelsel, name):
        method, design, claim = CASES[name]
        assert modelsel(method, design, reps=16).shows(claim)
"""


def test_what_is_saved_and_suggested_in_process_is_identical_on_workers(pytester, run):
    run(SOURCE, "--modelsel-save", "--modelsel-suggest").assert_outcomes(passed=8)
    reports = "--modelsel-json=r.json", "--modelsel-html=r.html"
    run(SOURCE, "--modelsel-compare", "--modelsel-jobs=2", *reports).assert_outcomes(passed=8)
    studies = json.loads((pytester.path / "r.json").read_text())["studies"]
    assert [study["drifts"][0]["outcome"] for study in studies] == ["identical"] * 8
    page = (pytester.path / "r.html").read_text(encoding="utf-8")
    assert all(study["test"] in page for study in studies)
