"""The command-line and ini options."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pytest


def _seed(text: str) -> int | str:
    return text if text == "random" else int(text)


def _jobs(text: str) -> int | str:
    return text if text == "auto" else int(text)


_SETTINGS: dict[str, tuple[Callable[[str], Any], str, str]] = {
    "seed": (_seed, "N", "the seed of every study: a number, or random (default: 0)"),
    "reps": (int, "N", "run exactly N replications (default: until each claim is settled)"),
    "max_reps": (int, "N", "where an unsettled claim stops (default: 2000)"),
    "risk": (float, "P", "the chance of a false verdict (default: 0.01)"),
    "rule": (str, "RULE", "shown (default), not_refuted or estimate"),
    "jobs": (_jobs, "N", "worker processes: a number, or auto (default)"),
}


def add(parser: pytest.Parser) -> None:
    """Declare the options."""
    group = parser.getgroup("modelsel", "claims about selection methods")
    for name, (_, metavar, text) in _SETTINGS.items():
        group.addoption(f"--modelsel-{name.replace('_', '-')}", metavar=metavar, help=text)
        parser.addini(f"modelsel_{name}", text)
    group.addoption(
        "--modelsel-replay", type=int, metavar="R", help="run replication R alone, in process"
    )
    group.addoption("--modelsel-json", metavar="FILE", help="write the verdicts as JSON")
    group.addoption("--modelsel-html", metavar="FILE", help="write a page with the figures")
    for name, text in (
        ("save", "write each test's baseline"),
        ("compare", "hold every study against its baseline"),
        ("suggest", "print claims that each method meets with room to spare"),
    ):
        group.addoption(f"--modelsel-{name}", action="store_true", help=text)


class Options:
    """The options of one run, checked before any test starts."""

    def __init__(self, config: pytest.Config) -> None:
        option = config.option
        self.command_line = _settings(
            lambda name: getattr(option, f"modelsel_{name}"),
            lambda name: f"--modelsel-{name.replace('_', '-')}",
        )
        self.ini = _settings(
            lambda name: config.getini(f"modelsel_{name}"), lambda name: f"modelsel_{name}"
        )
        self.replay: int | None = option.modelsel_replay
        self.save: bool = option.modelsel_save
        self.compare: bool = option.modelsel_compare
        self.suggest: bool = option.modelsel_suggest
        self.json = _report_path(config, "json")
        self.html = _report_path(config, "html")
        if self.replay is not None and self.replay < 0:
            raise pytest.UsageError("--modelsel-replay: replications are numbered from 0.")
        if self.save and (self.compare or self.replay is not None):
            raise pytest.UsageError(
                "--modelsel-save cannot go with --modelsel-compare or --modelsel-replay.\n"
                "Save in a run of its own."
            )
        #: The seed that stands for "random". The controller picks it, once for all workers.
        self.random_seed: int | None = getattr(config, "workerinput", {}).get("modelsel_seed")
        if self.random_seed is None and (self.ini | self.command_line).get("seed") == "random":
            import secrets

            self.random_seed = secrets.randbelow(10**9)

    def settings(self, own: Mapping[str, Any]) -> dict[str, Any]:
        """A study's options: the command line beats the test's own, which beat the ini file."""
        merged = {**self.ini, **own, **self.command_line}
        if self.random_seed is not None and merged.get("seed") == "random":
            merged["seed"] = self.random_seed
        return merged


def _settings(given: Callable[[str], Any], spelled: Callable[[str], str]) -> dict[str, Any]:
    texts = {name: str(given(name)) for name in _SETTINGS if given(name) not in (None, "")}
    if not texts:
        return {}
    from pytest_modelsel.errors import InputError
    from pytest_modelsel.studies.settings import Settings

    found = {}
    for name, text in texts.items():
        convert, _, meaning = _SETTINGS[name]
        try:
            found[name] = convert(text)
            if found[name] != "random" or name != "seed":
                Settings(**{name: found[name]})
        except InputError as error:
            raise pytest.UsageError(f"{spelled(name)}: {error}") from None
        except ValueError:
            raise pytest.UsageError(
                f"{spelled(name)} cannot be {text!r}.\nGive {meaning}."
            ) from None
    return found


def _report_path(config: pytest.Config, kind: str) -> Path | None:
    given = getattr(config.option, f"modelsel_{kind}")
    if given is None:
        return None
    path: Path = config.invocation_params.dir / Path(given).expanduser()
    if hasattr(config, "workerinput"):
        return path
    from pytest_modelsel.errors import InputError

    remedy = f"Give a file that can be written, as in --modelsel-{kind}=report.{kind}."
    if path.suffix == ".py":  # the option has swallowed the name of a test file
        raise pytest.UsageError(f"--modelsel-{kind} would overwrite {given}.\n{remedy}")
    try:
        if kind == "html":
            from pytest_modelsel.reports.extra import require

            require()
        path.parent.mkdir(parents=True, exist_ok=True)
        new = not path.exists()
        path.open("a").close()
        if new:
            path.unlink()
    except InputError as error:
        raise pytest.UsageError(f"--modelsel-{kind}: {error}") from None
    except OSError as error:
        raise pytest.UsageError(f"--modelsel-{kind}: {error}.\n{remedy}") from None
    return path
