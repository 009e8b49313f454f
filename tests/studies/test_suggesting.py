import pytest

import pytest_modelsel as ms
from pytest_modelsel.studies.suggesting import looseness, suggest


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
    notes = looseness(ms.Study(ms.methods.Stepwise(), ms.designs.binder()), claims, None)
    assert [note.split()[3] for note in notes] == idle
