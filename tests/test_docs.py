"""Every Python sample in the README and the docs runs, and every link leads somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def run_samples(pytester, page, *options):
    source = "\n\n".join([*blocks(page, "python"), "def test_the_page_ran():\n    pass"])
    pytester.makepyfile(test_readme=source)
    return pytester.runpytest_subprocess("-Werror", "--strict-markers", *options)


@pytest.mark.parametrize(
    "page", [p for p in PAGES[1:] if blocks(p, "python")], ids=lambda p: p.name
)
def test_the_samples_run(pytester, page):
    assert run_samples(pytester, page).ret == pytest.ExitCode.OK


def test_the_readme_shows_the_real_output_of_its_example(pytester, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    result = run_samples(pytester, PAGES[0])
    assert result.ret == pytest.ExitCode.OK
    *table, _with_seconds = blocks(PAGES[0], "text")[0].splitlines()
    assert "\n".join(table) in result.stdout.str()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
