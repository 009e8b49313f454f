"""Names, flags, positions and numbers from R, and the names of columns on their way there."""

import pytest

import pytest_modelsel as ms

ODD_NAMES = [
    ("my var", "größe", "2nd", "the group"),
    ("y", "X", "y.1", "if"),
    ("a`b", 'x"); stop("ran', "a - b", "it's"),
    ("a b", "a.b", "a_b", "年齢"),
]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("c('x3', 'x1')", {"x1", "x3"}),
        ("factor(c('x3', '(Intercept)'))", {"x3"}),
        ("list('x3', 'x1')", {"x1", "x3"}),
        ("names(X) == 'x2'", {"x2"}),
        ("as.numeric(names(X) == 'x2')", {"x2"}),
        ("c(x4 = TRUE, x3 = FALSE, x2 = FALSE, x1 = FALSE)", {"x4"}),
        ("cbind(c(x4 = TRUE, x1 = FALSE))", {"x4"}),
        ("match(c('x4', 'x1'), names(X))", {"x1", "x4"}),
        ("which(sapply(X, identical, X$x2))", {"x2"}),
        ("which(abs(coef(lm(y ~ ., X))) > 0.5)", {"x1", "x2"}),
        ("1:4", {"x1", "x2", "x3", "x4"}),
        ("character(0)", set()),
        ("integer(0)", set()),
    ],
)
def test_a_vector_with_one_meaning_is_read(read, plain, body, expected):
    design = plain(shuffle_columns=True, error_variance=0.1)
    for replication in range(3):
        assert read(body, design, replication)[1].selected == expected


def test_positions_count_from_one(read, plain):
    assert read("1", plain())[1].selected == {"x1"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("NULL", "character\\(0\\)"),
        ("c(0, 2)", "from 1 to 4"),
        ("-1", "from 1 to 4"),
        ("5", "from 1 to 4"),
        ("c(2, 1, 4, 3)", "ranking"),
        ("sort(rank(-abs(cor(X, y)[, 1]))[4:1] * 0 + 1:4)", "not the columns"),
        ("c(TRUE, FALSE)", "2 flags"),
        ("c(TRUE, NA, TRUE, TRUE)", "NA"),
        ("cor(X, y)", "scores"),
        ("cor(X) > 0", "a matrix"),
        ("'s(x1)'", "no column"),
    ],
)
def test_a_vector_in_doubt_is_refused(read, plain, body, cause):
    with pytest.raises(ms.FitError, match=cause):
        read(body, plain())


def test_keywords_state_numbers_by_name_or_in_column_order(read, plain):
    data, fit = read(
        "MASS::rlm(y ~ x1 + x2, X)",
        plain(shuffle_columns=True),
        scores="function(model, X) seq_along(X)",
        pvalues="function(model) c(x2 = 0.5, x1 = 0.25)",
        intervals="confint.default",
    )
    assert fit.scores == {name: j + 1 for j, name in enumerate(data.X)}
    assert fit.pvalues == {"x1": 0.25, "x2": 0.5}
    assert fit.intervals["x2"] == tuple(fit.model.apply("confint.default").loc["x2"])
    assert fit.selected == {"x1", "x2"}


def test_a_column_of_a_factor_stands_for_the_factor_unless_it_could_be_another(read, named):
    body = "names(coef(lm(y ~ f, X)))"
    assert read(body, named("a", "b", "c", "f"))[1].selected == {"f"}
    with pytest.raises(ms.FitError, match="fv could stand for f or for fv"):
        read(body, named("a", "b", "fv", "f"))


def test_the_response_is_not_taken_for_a_column_of_its_name(read, named):
    with pytest.raises(ms.FitError, match="y is the response"):
        read("all.vars(y ~ b)", named("y", "b", "c", "f"))


@pytest.mark.parametrize("names", ODD_NAMES)
@pytest.mark.parametrize("data", ["X", "cbind(X, y = y)", "data.frame(X, y)"])
def test_any_column_names_give_the_result_of_clean_ones(read, named, names, data):
    body, clean = f"step(lm(y ~ ., {data}), k = 8)", ("a", "b", "c", "f")
    renamed = dict(zip(clean, names, strict=True))
    _, expected = read(body, named(*clean))
    _, fit = read(body, named(*names))
    assert fit.selected == {renamed[name] for name in expected.selected} == {*names[:2], names[3]}
    assert list(fit.pvalues.values()) == pytest.approx(
        list(expected.pvalues.values()), abs=0, rel=1e-6
    )
    assert fit.coefficients[names[0]] == pytest.approx(expected.coefficients["a"])
    assert read(f"names(coef({body}))", named(*names))[1].selected == fit.selected


@pytest.mark.parametrize(
    ("measure", "keyword"),
    [(ms.auc, "scores"), (ms.pmse, "predict"), (ms.rejection(), "pvalues")],
    ids=str,
)
def test_a_remedy_is_written_for_r(r, plain, measure, keyword):
    study = ms.Study(r("function(X, y) 'x1'"), plain(), reps=2)
    with pytest.raises(ms.UnanswerableError, match=rf"ms\.R\(code, {keyword}=") as caught:
        study.estimate(measure)
    assert "ms.Fit" not in str(caught.value)
