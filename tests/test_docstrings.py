"""Every public name explains itself. pytest runs the examples, as doctests of the package."""

import doctest
import inspect
import re

import pytest

import pytest_modelsel as ms
from pytest_modelsel import errors
from pytest_modelsel.measures.narrowing import Narrowable

MODULES = {"ms": ms} | {
    f"ms.{name}": getattr(ms, name) for name in ms.__all__ if inspect.ismodule(getattr(ms, name))
}
NAMES = {
    f"{prefix}.{name}": getattr(module, name)
    for prefix, module in MODULES.items()
    for name in module.__all__
    if not name.isupper() or callable(getattr(module, name))
}
METHODS = [
    *(ms.Design.draw, ms.Design.replace, ms.Design.describe, ms.Grid.label),
    *(
        function
        for kind in (ms.Study, ms.Measure, Narrowable, ms.Comparison)
        for name, function in vars(kind).items()
        if inspect.isfunction(function) and not name.startswith("_")
    ),
]
PUBLIC = NAMES | {f"ms.{function.__qualname__}": function for function in METHODS}

#: Users receive these and never call them, so their arguments are not public.
RESULTS = {
    *("ms.Claim", "ms.Comparison", "ms.Dataset", "ms.Estimate", "ms.Measure", "ms.Report"),
    *("ms.Verdict", "ms.covariates.Covariates", "ms.shapes.Feature"),
}


def own_docstring(value):
    shared = not inspect.isclass(value) and value.__doc__ == type(value).__doc__
    return "" if shared else inspect.cleandoc(value.__doc__ or "")


def section(value, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", own_docstring(value), re.M | re.S)
    return found[1] if found else ""


def is_called(name, value):
    if inspect.isclass(value):
        return name not in RESULTS and not issubclass(value, BaseException)
    return inspect.isfunction(value)


def test_each_has_its_own_summary():
    summaries = {name: own_docstring(value).partition("\n")[0] for name, value in PUBLIC.items()}
    assert [name for name, summary in summaries.items() if not summary] == []
    texts = [own_docstring(value) for value in PUBLIC.values()]
    assert [name for name, text in zip(PUBLIC, texts, strict=True) if texts.count(text) > 1] == []


def test_each_has_an_example_that_is_not_skipped():
    def runs(value):
        examples = doctest.DocTestParser().get_examples(section(value, "Examples"))
        return examples and not any(example.options.get(doctest.SKIP) for example in examples)

    assert [name for name, value in PUBLIC.items() if not runs(value)] == []


def test_the_parameters_described_are_those_of_the_signature():
    wrong = {}
    for name, value in PUBLIC.items():
        if is_called(name, value):
            heads = re.findall(r"^(\S.*?)(?: :.*)?$", section(value, "Parameters"), re.M)
            described = {word for head in heads for word in re.findall(r"\w+", head)}
            taken = {word for word in inspect.signature(value).parameters if word[0] != "_"}
            wrong[name] = described ^ (taken - {"self", "unknown"})  # `unknown` catches typos
    assert {name: words for name, words in wrong.items() if words} == {}


def test_constants_are_described_by_their_module():
    for prefix, module in MODULES.items():
        constants = [name for name in module.__all__ if f"{prefix}.{name}" not in NAMES]
        assert [name for name in constants if name not in section(module, "Attributes")] == []


@pytest.mark.parametrize("name", [name for name in vars(errors) if name.endswith("Error")])
def test_error_classes_are_public(name):
    assert getattr(ms, name) is getattr(errors, name)
