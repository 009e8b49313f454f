import doctest
import pydoc

import pytest

import pytest_modelsel as ms
from pytest_modelsel.measures import registry


def public(measure):
    return getattr(ms, measure.name.partition("(")[0])


def test_the_registry_holds_just_the_public_measures():
    exported = [getattr(ms, name) for name in ms.__all__]
    measures = {found for found in exported if isinstance(found, ms.Measure)}
    assert set(map(public, registry.BUILT_IN)) == measures | {ms.rejection, ms.top}


@pytest.mark.parametrize("measure", registry.BUILT_IN, ids=str)
def test_help_shows_a_measures_own_text_with_an_example_that_runs(measure):
    assert measure.__doc__ != ms.Measure.__doc__
    assert measure.__doc__.splitlines()[0] in pydoc.render_doc(public(measure))
    example = doctest.DocTestParser().get_doctest(measure.__doc__, {}, measure.name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 1) == (0, True)


def test_the_glossary_follows_the_docstrings():
    assert registry.meaning("type1[x2]") == "share of noise variables that are selected"
    assert registry.meaning("type1.by_group()") == "share of noise groups that are selected"
    assert registry.meaning("median pmse") == registry.meaning("pmse") != ""
    assert registry.meaning("mine") == ""
