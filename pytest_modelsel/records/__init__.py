"""All that a report shows, as plain data."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_modelsel.errors import Place
from pytest_modelsel.records import detail, packing
from pytest_modelsel.records.detail import Detail

Outcome = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class Verdict:
    """What became of one claim. It is true if the claim passed.

    Attributes
    ----------
    claim : str
        As written, with the cap under which it was judged if it has one.
    outcome : {"pass", "fail", "undecided"}
    estimate, lower, upper, mcse : float
        The estimate, its bounds and its Monte Carlo error, at the replication that settled the
        claim. For a claim that compares two measures, they are of the difference.
    reps : int
        The replications behind them.
    low, high, slack : float
        The claim's limits, infinite where it has none, and the slack of a nominal one.
    cap : [float, float] or None
        The range to which the values of an unbounded mean were clipped.
    measure : str
    is_difference : bool
    design : str
        The design that decided the claim, as code.
    position : int or None
        Its position, in a study of many designs.
    seed, replay : int
        The seed of the replications, and an offending one if the claim did not pass.
    notes, blamed : list of str
        What drove the verdict and what it lacks, and the variables that they name.
    approximate : bool
        Always false.
    trace : list of [reps, estimate, lower, upper]
        The bounds as they narrowed, if a report asked for them.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1"], ms.designs.davey(50))
    >>> (verdict,) = study.shows(ms.type1 <= 0.1).verdicts
    >>> verdict.outcome, verdict.estimate, verdict.reps
    ('pass', 0.0, 54)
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
    mcse: float = field(default=math.nan, compare=False)
    measure: str = ""
    is_difference: bool = False
    slack: float = 0.0
    cap: list[float] | None = None
    design: str = ""
    position: int | None = None
    blamed: list[str] = field(default_factory=list)
    trace: list[list[float]] = field(default_factory=list, repr=False)

    def __bool__(self) -> bool:
        return self.outcome == "pass"


@dataclass(frozen=True)
class Drift:
    """How a claimed measure moved since the baseline.

    `lower` and `upper` bound the change, each value of which was clipped to `cap` if there is
    one. For a quantile they bound the change in the share of replications above it, and
    `of_share` is true. If a comparison stopped early because all was identical, `unseen` is the
    share of replications that could still differ. On a grid, `design` is the one that moved most,
    among `designs`.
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
    cap: list[float] | None = None
    unseen: float | None = None
    design: str = ""
    position: int | None = None
    designs: int = 1


@dataclass(frozen=True)
class Estimated:
    """An estimate that a test asked its study for."""

    measure: str
    estimate: float
    mcse: float
    reps: int


@dataclass(frozen=True, eq=False)
class Record:
    """One study's answer to a set of claims, or its estimates if it was given no claim.

    `command` is the shell command that reruns the test, and `pins_seed` says that it needs the
    seed even if that is 0. `detail` holds what the figures draw, if a report asked for it.
    `expected` says that the test did not fail, whatever became of the claims, and `reason` is
    that of its xfail or its skip.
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
    could_use_workers: bool = False
    drifts: list[Drift] = field(default_factory=list)
    estimates: list[Estimated] = field(default_factory=list)
    suggestions: list[str] = field(default_factory=list)
    only_estimates: bool = False
    test: str = ""
    command: str = ""
    pins_seed: bool = False
    expected: bool = False
    reason: str = ""
    detail: Detail | None = field(default=None, repr=False)

    @property
    def passed(self) -> bool:
        """Whether the claims hold under the study's rule, with no drift."""
        return not self.drifted and all(map(self.accepts, self.verdicts))

    @property
    def refuted(self) -> bool:
        """Whether some claim got a FAIL."""
        return any(verdict.outcome == "fail" for verdict in self.verdicts)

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

    def replay_of(self, row: Verdict | Drift) -> str:
        """How to run a row's offending replication alone; empty if it has none."""
        if row.replay is None:
            return ""
        return self.replay_command(Place(row.seed, row.replay, position=row.position))

    def replay_command(self, place: Place) -> str:
        """How to run one replication alone."""
        if not self.command:
            return place.call
        command = f"{self.command} --modelsel-replay={place.replication}"
        if place.position is not None:
            command += f" --modelsel-design={place.position}"
        if place.seed or self.pins_seed or place.seed != self.seed:
            command += f" --modelsel-seed={place.seed}"
        return command

    def to_dict(self) -> dict[str, Any]:
        """The record in built-in types, to travel between processes."""
        fields: dict[str, Any] = packing.packed(self)
        return fields

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Record":
        """The inverse of `to_dict`."""
        classes = vars(detail) | {kind.__name__: kind for kind in (cls, Verdict, Drift, Estimated)}
        record: Record = packing.unpacked(fields, classes)
        return record


@dataclass(frozen=True)
class Failure:
    """A test that used the plugin and failed, for whatever reason; or a file of such tests."""

    test: str
    error: str


@dataclass(frozen=True)
class Run:
    """A run of pytest, in the order of the source. Until it has `finished`, more may follow.

    `failed_elsewhere` counts the failed tests that did not use the plugin.
    """

    records: list[Record]
    failures: list[Failure] = field(default_factory=list)
    finished: bool = True
    failed_elsewhere: int = 0
