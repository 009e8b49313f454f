"""The options of a study, checked. It imports little, to check command-line options early."""

from dataclasses import dataclass

from pytest_modelsel.arguments import between, one_of, whole
from pytest_modelsel.errors import InputError

RULES = ("shown", "not_refuted", "estimate")


@dataclass(frozen=True)
class Settings:
    """See `Study` for their meaning."""

    seed: int = 0
    reps: int | None = None
    max_reps: int = 2000
    risk: float = 0.01
    rule: str = "shown"
    jobs: int | str = "auto"
    tolerance: float = 1e-5
    clip: bool = False

    def __post_init__(self) -> None:
        if self.clip not in (True, False):
            raise InputError(f"clip cannot be {self.clip!r}.", "Give True or False.")
        vars(self).update(
            seed=whole("seed", self.seed, 0),
            reps=None if self.reps is None else whole("reps", self.reps, 1),
            max_reps=whole("max_reps", self.max_reps, 10),
            risk=between("risk", self.risk, 1e-100, 0.5),
            rule=one_of("rule", self.rule, RULES),
            jobs=self.jobs if self.jobs == "auto" else whole('jobs, if not "auto",', self.jobs, 1),
            tolerance=between("tolerance", self.tolerance, 0),
        )
