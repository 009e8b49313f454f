import pytest

import pytest_modelsel as ms
from pytest_modelsel.studies import suggesting
from pytest_modelsel.studies.study import experiment_of
from pytest_modelsel.studies.suggesting import looseness


def suggest(study, claims):
    return suggesting.suggest(experiment_of(study), claims)


def test_suggested_claims_pass_on_twenty_new_seeds():
    method, design = ms.methods.Stepwise(), ms.designs.binder()
    code = suggest(ms.Study(method, design), [ms.power["x6"] >= 0.1])
    assert [line.split()[0] for line in code] == [
        *('ms.power["x6"]', "ms.type1", "ms.type2", "ms.type1_shape", "ms.type2_shape"),
        "ms.pmse.median()",
    ]
    claims = [eval(line, {"ms": ms}) for line in code]
    assert 0.254 < claims[1].high < 0.254 + 0.12
    for seed in range(1, 21):
        assert ms.Study(method, design, seed=seed).shows(*claims)


def test_suggestions_keep_to_the_budget_and_to_what_the_method_can_answer(tiny):
    def method(X, y, rng):
        return [0, *([1 // int(rng.random() < 0.9)])]

    code = suggest(ms.Study(method, tiny, reps=100), [])
    assert [line.split()[0] for line in code] == ["ms.type1", "ms.type2", "ms.failures"]
    assert ms.Study(method, tiny, reps=100, seed=1).shows(*(eval(c, {"ms": ms}) for c in code))


def test_an_unbounded_mean_is_suggested_with_its_cap(full_model):
    design = ms.designs.davey(60)
    claimed = [ms.pmse <= 99, ms.bias["x1"].between(-9, 9)]
    code = suggest(ms.Study(full_model, design, reps=200), claimed)[:3]
    assert [line.partition("(")[0] for line in code] == [
        *("ms.pmse.capped", 'ms.bias["x1"].capped', 'ms.bias["x1"].capped'),
    ]
    assert ms.Study(full_model, design, reps=200, seed=1).shows(
        *(eval(c, {"ms": ms}) for c in code)
    )


@pytest.mark.parametrize("space", [lambda grid: grid, lambda grid: ms.worst(grid, fits=60)])
def test_a_limit_for_many_designs_is_the_one_that_the_worst_needs(tiny, space):
    def method(X, y, rng):
        return rng.random(10) < len(X) / 20

    designs = space(ms.Grid(tiny, n=[2, 10, 3]))
    type1, type2 = (eval(c, {"ms": ms}) for c in suggest(ms.Study(method, designs), [])[:2])
    assert 0.5 < type1.high < 0.7
    assert 0.9 < type2.high < 1


@pytest.mark.parametrize(
    ("claims", "idle"),
    [
        ([ms.type1 <= 0.1], ["nothing"]),
        ([ms.type2 <= 0.1], ["everything"]),
        ([ms.pmse.median() <= 5], ["nothing", "everything"]),
        ([ms.type1 <= 0.1, ms.pmse.median() <= 1.3], []),
    ],
)
def test_claims_that_need_no_selection_are_pointed_out(claims, idle):
    study = ms.Study(ms.methods.Stepwise(), ms.designs.binder())
    notes = looseness(experiment_of(study), claims, None)
    assert [note.split()[3] for note in notes] == idle


def test_no_limit_is_suggested_for_rounding_noise(full_model):
    design = ms.Design(ms.covariates.normal(2), {"x1": 1.0}, n=20, error_variance=0)
    code = suggest(ms.Study(full_model, design, reps=60), [ms.ped0 <= 1])
    assert code
    assert not [line for line in code if "ped0" in line or "pmse" in line]


def test_no_limit_is_suggested_that_says_next_to_nothing(tiny):
    for rate, is_suggested in ((0.3, False), (0.8, True)):
        study = ms.Study(lambda X, y, rng, rate=rate: rng.random(10) < rate, tiny, reps=100)
        code = suggest(study, [ms.stability >= 0.01])
        assert any(line.startswith("ms.stability") for line in code) == is_suggested


def test_a_design_that_a_paired_claim_passes_over_does_not_break_the_suggestions(tiny):
    def method(X, y):
        return [1 // (len(X) - 3)]

    study = ms.Study(method, ms.Grid(tiny, n=[3, 5]), reps=40)
    claim = ms.type1 <= ms.type1.of(method) + 0.3
    assert study.shows(claim)
    assert suggest(study, [claim]) == []
    with pytest.raises(ms.MethodError):
        suggest(study, [])
