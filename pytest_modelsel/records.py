"""All that a report shows, as plain data."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Outcome = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class Verdict:
    """What became of one claim. For a paired claim, the figures are of the difference.

    Attributes
    ----------
    claim : str
    outcome : {"pass", "fail", "undecided"}
    estimate, lower, upper : float
        The estimate and its bounds, at the replication that settled the claim.
    reps : int
        The replications behind them.
    low, high : float
        The claim's limits; infinite where it has none.
    approximate : bool
        Whether the bounds rest on an approximation, as those of an unbounded mean do.
    notes : list of str
        What drove the verdict, and what it lacks.
    seed, replay : int
        The seed of the replications, and an offending one if the claim did not pass.
    trace : list of [reps, estimate, lower, upper]
        The bounds as they narrowed, if a report asked for them.
    """

    claim: str
    outcome: Outcome
    estimate: float
    lower: float
    upper: float
    reps: int
    low: float
    high: float
    approximate: bool
    notes: list[str]
    seed: int
    replay: int | None
    trace: list[list[float]] = field(default_factory=list, repr=False)

    def __bool__(self) -> bool:
        return self.outcome == "pass"


@dataclass(frozen=True)
class Drift:
    """How a claimed measure moved since the baseline.

    `lower` and `upper` bound the change. For a quantile they bound the change in the share of
    replications above it, and `of_share` is true.
    """

    measure: str
    outcome: Literal["identical", "not shown", "drifted"]
    saved: float
    now: float
    lower: float
    upper: float
    unexcluded: float
    of_share: bool
    reps: int
    seed: int
    replay: int | None


@dataclass(frozen=True)
class Record:
    """One study's answer to a set of claims.

    `command` is the shell command that reruns the test, and `pins_seed` says that it needs the
    seed even if that is 0. `detail` holds what the figures draw, if a report asked for it.
    `expected` says that the test passed or was an xfail, whatever became of the claims.
    """

    method: str
    design: str
    seed: int
    risk: float
    rule: str
    replications: int
    verdicts: list[Verdict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float = 0.0
    drifts: list[Drift] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)
    test: str = ""
    command: str = ""
    pins_seed: bool = False
    expected: bool = False
    detail: dict[str, Any] | None = field(default=None, repr=False)

    @property
    def passed(self) -> bool:
        """Whether the claims hold under the study's rule, with no drift."""
        return not self.drifted and all(map(self.accepts, self.verdicts))

    @property
    def drifted(self) -> bool:
        """Whether a measure has moved from the baseline, toward a side that a claim forbids."""
        return any(drift.outcome == "drifted" for drift in self.drifts)

    @property
    def complaints(self) -> list[str]:
        """A few words on each row that keeps the record from passing."""
        rows = [f"{v.claim}: {v.outcome.upper()}" for v in self.verdicts if not self.accepts(v)]
        return rows + [f"{d.measure}: DRIFT" for d in self.drifts if d.outcome == "drifted"]

    def accepts(self, verdict: Verdict) -> bool:
        """Whether the study's rule lets this verdict through."""
        lenient = self.rule == "not_refuted" and verdict.outcome == "undecided"
        return lenient or verdict.outcome == "pass"

    def replay_command(self, replication: int, seed: int) -> str:
        """How to run one replication alone."""
        if not self.command:
            return f"study.replay({replication})"
        pinned = f" --modelsel-seed={seed}" if seed or self.pins_seed or seed != self.seed else ""
        return f"{self.command} --modelsel-replay={replication}{pinned}"

    def to_dict(self) -> dict[str, Any]:
        """The record in built-in types, to travel between processes."""
        return asdict(self)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Record":
        """The inverse of `to_dict`."""
        verdicts = [Verdict(**verdict) for verdict in fields["verdicts"]]
        drifts = [Drift(**drift) for drift in fields["drifts"]]
        return cls(**{**fields, "verdicts": verdicts, "drifts": drifts})
