import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import pytest_modelsel as ms

PACKAGE = Path(ms.__file__).parent
LAYERS = [
    *("defaults", "errors", "usage", "arguments", "arrays", "risk_sets", "versions", "writing"),
    *("names", "records"),
    *("shapes", "verdicts", "methods", "designs", "covariates", "fits", "measures", "display"),
    *("engine", "studies", "baselines", "reports", "plots", "properties", "plugin"),
]
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports(module):
    """All that a module imports: at its top, in its functions, or for a type checker."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def ours(module):
    found = (name if name in MODULES else name.rpartition(".")[0] for name in imports(module))
    return {name for name in found if name in MODULES}


def layer(module):
    return LAYERS.index(module.split(".")[1]) if "." in module else len(LAYERS)


def test_imports_run_one_way():
    upward = [(a, b) for a in MODULES for b in ours(a) if layer(b) > layer(a)]
    assert upward == []


def test_no_modules_import_each_other():
    order = TopologicalSorter({module: ours(module) for module in MODULES}).static_order()
    assert set(order) == set(MODULES)


def test_only_the_plugin_knows_pytest_and_nothing_needs_the_reference_methods():
    for module in MODULES:
        packages = {name.partition(".")[0] for name in imports(module)}
        assert ".plugin" in module or not packages & {"pytest", "_pytest"}, module
        assert ".methods" in module or not any(".methods" in name for name in ours(module)), module


def test_private_names_of_libraries_are_imported_in_one_module():
    def is_private(name):
        return any(part.startswith("_") and not part.endswith("__") for part in name.split("."))

    users = {m for m in MODULES for name in imports(m) if is_private(name)}
    assert users == {"pytest_modelsel.plugin.private"}


def test_every_public_name_loads():
    assert [name for name in ms.__all__ if getattr(ms, name, None) is None] == []
    with pytest.raises(AttributeError, match="typo1"):
        _ = ms.typo1
