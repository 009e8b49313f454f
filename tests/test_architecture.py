import ast
from pathlib import Path

import pytest

import pytest_modelsel as ms

PACKAGE = Path(ms.__file__).parent
LAYERS = [
    *(
        "errors",
        "arguments",
        "arrays",
        "versions",
        "shapes",
        "verdicts",
        "methods",
        "records",
        "designs",
        "fits",
    ),
    *("measures", "display", "engine", "studies", "baselines", "reports", "properties", "plugin"),
]


def imports(layer):
    for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way_and_only_the_plugin_knows_pytest(layer):
    found = [name.split(".") for name in imports(layer)]
    assert found
    assert not {parts[0] for parts in found} & {"pytest", "_pytest"}
    ours = {parts[1] for parts in found if parts[0] == "pytest_modelsel" and parts[1:]}
    assert ours <= set(LAYERS[: LAYERS.index(layer) + 1])
    assert layer == "methods" or "methods" not in ours


def test_every_public_name_loads():
    assert [name for name in ms.__all__ if getattr(ms, name, None) is None] == []
    with pytest.raises(AttributeError, match="typo1"):
        _ = ms.typo1
