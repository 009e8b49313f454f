"""The samples in the README and the docs run and print what is shown; links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/index.md"})]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def module(page):
    """The file for a page's samples: the one that its output names, if it shows any."""
    named = re.search(r"^(test_\w+\.py)::", "\n".join(blocks(page, "text")), re.MULTILINE)
    return named[1] if named else f"test_{page.stem.replace('-', '_')}.py"


def tables(page):
    return [block for block in blocks(page, "text") if " reps  verdict\n" in block]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def run(request, tmp_path_factory):
    """One run of pytest, with a module for each selected page, so that all share its imports."""
    folder = tmp_path_factory.mktemp("samples")
    ours = [item for item in request.session.items if item.path == request.path]
    for page in {item.callspec.params["page"] for item in ours if "run" in item.fixturenames}:
        source = "\n\n".join([*blocks(page, "python"), "def test_the_page_ran():\n    pass\n"])
        with (folder / module(page)).open("x", encoding="utf-8") as file:
            file.write(source)
    options = "-v", "-rfEP", "-Werror", "--strict-markers", "--continue-on-collection-errors"
    return subprocess.run(
        [sys.executable, "-m", "pytest", *options, f"--basetemp={folder / 'tmp'}"],
        cwd=folder,
        env=os.environ | {"COLUMNS": "80", "PYTHONUTF8": "1", "PY_COLORS": "0"},
        capture_output=True,
        encoding="utf-8",
    )


@each([page for page in PAGES if blocks(page, "python")])
def test_the_samples_run(run, page):
    output = run.stdout + run.stderr
    failed = re.findall(r"^(?:FAILED|ERROR) (test_\w+\.py)", output, re.MULTILINE)
    assert module(page) not in failed, output
    assert f"{module(page)}::test_the_page_ran" in output, output
    assert run.returncode == (pytest.ExitCode.TESTS_FAILED if failed else pytest.ExitCode.OK), (
        output
    )


@each([page for page in PAGES if tables(page)])
def test_the_output_shown_is_the_real_one(run, page):
    for table in tables(page):
        assert table in run.stdout


@each(PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = README.read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
