"""The command-line and ini options."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from pytest_modelsel.defaults import MAX_REPS, RISK, RULES, SEED


def _seed(text: str) -> int | str:
    return text if text == "random" else int(text)


def _jobs(text: str) -> int | str:
    return text if text == "auto" else int(text)


_SETTINGS: dict[str, tuple[Callable[[str], Any], str, str]] = {
    "seed": (
        _seed,
        "N",
        f"the seed of every study: a number, or random (default: {SEED})",
    ),
    "reps": (int, "N", "run exactly N replications (default: until each claim is settled)"),
    "max_reps": (int, "N", f"where an unsettled claim stops (default: {MAX_REPS})"),
    "max_seconds": (float, "S", "how long a study may take to settle its claims"),
    "risk": (float, "P", f"the chance of a false verdict (default: {RISK})"),
    "rule": (str, "RULE", f"one of {', '.join(RULES)} (default: {RULES[0]})"),
    "jobs": (_jobs, "N", "worker processes: a number, or auto for every core (default: 1)"),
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
    group.addoption(
        "--modelsel-design", type=int, metavar="K", help="of many designs, replay the one at K"
    )
    group.addoption("--modelsel-test", metavar="KEY", help="the test of a replay command")
    group.addoption("--modelsel-json", metavar="FILE", help="write the verdicts as JSON")
    group.addoption("--modelsel-html", metavar="FILE", help="write a page with the figures")
    for name, text in (
        ("save", "write each test's baseline"),
        ("compare", "hold every study against its baseline"),
        ("reuse", "keep replications in pytest's cache, and reuse them while nothing changes"),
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
        self.ini = _settings(partial(_ini, config), lambda name: f"modelsel_{name}")
        self.design: int | None = option.modelsel_design
        self.cache = _cache_folder(config) if option.modelsel_reuse else None
        self.replay: int | None = option.modelsel_replay
        self.save: bool = option.modelsel_save
        self.compare: bool = option.modelsel_compare
        self.suggest: bool = option.modelsel_suggest
        self.json = _report_path(config, "json")
        self.html = _report_path(config, "html")
        if self.replay is not None and min(self.replay, self.design or 0) < 0:
            raise pytest.UsageError("--modelsel-replay: replications and designs count from 0.")
        if self.design is not None and self.replay is None:
            raise pytest.UsageError("--modelsel-design needs --modelsel-replay.")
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
        if self.cache is not None:
            merged.setdefault("cache", self.cache())
        if self.replay is not None:
            merged |= {"jobs": 1, "cache": None}
        return merged


def _ini(config: pytest.Config, name: str) -> Any:
    try:
        return config.getini(f"modelsel_{name}")
    except (
        TypeError,
        pytest.UsageError,
    ):  # pytest allows one type, and TOML may hold a number or a word
        import tomllib

        assert config.inipath is not None
        content = tomllib.loads(config.inipath.read_text(encoding="utf-8"))
        table = content["tool"] if config.inipath.name == "pyproject.toml" else content
        return table["pytest"][f"modelsel_{name}"]


def _cache_folder(config: pytest.Config) -> Callable[[], Path]:
    if not config.pluginmanager.has_plugin("cacheprovider"):
        raise pytest.UsageError(
            "--modelsel-reuse keeps replications in pytest's cache, which is turned off.\n"
            "Leave out -p no:cacheprovider."
        )
    return lambda: config.cache.mkdir("modelsel")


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
    if path.exists() and not path.is_file():
        raise pytest.UsageError(f"--modelsel-{kind}: {given} is not an ordinary file.\n{remedy}")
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
