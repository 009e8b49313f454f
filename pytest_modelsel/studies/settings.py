"""The options of a study, checked. It needs no NumPy, to check command-line options early."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

from pytest_modelsel.arguments import between, one_of, whole
from pytest_modelsel.defaults import MAX_REPS, RISK, RULES, SEED
from pytest_modelsel.errors import InputError, choose_from

#: The replications behind an estimate, unless `reps` says otherwise.
ESTIMATE_REPS = 200


@dataclass(frozen=True)
class Settings:
    """See `Study` for their meaning."""

    seed: int = SEED
    reps: int | None = None
    max_reps: int | None = None
    max_seconds: float | None = None
    risk: float = RISK
    rule: str = RULES[0]
    jobs: int | str | None = None
    tolerance: float = 1e-5
    bend_tolerance: float | None = None
    clip: bool = False
    cache: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if self.clip not in (True, False):
            raise InputError(f"clip cannot be {self.clip!r}.", "Give True or False.")
        if not isinstance(self.cache, str | os.PathLike | None):
            raise InputError(f"cache cannot be {self.cache!r}.", "Give the path of a folder.")
        checked: dict[str, object] = {
            "seed": whole("seed", self.seed, 0),
            "risk": between("risk", self.risk, 1e-100, 0.5),
            "rule": one_of("rule", self.rule, RULES),
            "tolerance": between("tolerance", self.tolerance, 0),
        }
        for name, least in (("reps", 1), ("max_reps", 10)):
            if (value := getattr(self, name)) is not None:
                checked[name] = whole(name, value, least)
        for name in ("max_seconds", "bend_tolerance"):
            if (value := getattr(self, name)) is not None:
                checked[name] = between(name, value, 0)
        if self.jobs not in (None, "auto"):
            checked["jobs"] = whole('jobs, if not "auto",', self.jobs, 1)
        vars(self).update(checked)

    @property
    def most_reps(self) -> int:
        """Where a claim stops at the latest, unless it is nominal."""
        return self.reps or self.max_reps or MAX_REPS

    @property
    def estimate_reps(self) -> int:
        """The replications behind an estimate."""
        return self.reps or ESTIMATE_REPS


def check_options(options: Mapping[str, object], also: Sequence[str] = ()) -> None:
    """Refuse a keyword that no study takes."""
    known = [*(field.name for field in fields(Settings)), *also]
    for name in options:
        if name not in known:
            hint = "The chance of a false verdict is called risk. " if name == "alpha" else ""
            raise InputError(f"A study has no option {name!r}.", hint + choose_from(name, known))
