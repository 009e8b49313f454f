"""The numbers behind a study's figures and tables."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Absent:
    """Stands for a figure that the fits cannot give."""

    reason: str


@dataclass(frozen=True)
class Axis:
    """A variable along a horizontal axis. Its `label` is short, and no other variable has it."""

    name: str
    label: str
    truth: str
    levels: list[str]
    is_discrete: bool
    rug: list[float]


@dataclass(frozen=True)
class CheckedFeature:
    """A feature of a true curve, the windows in which it is checked, and how many fits miss it."""

    text: str
    windows: list[list[float]]
    missed: int


@dataclass(frozen=True, eq=False)
class Curves:
    """One variable's true curve on the points `x`, and a sample of the fitted ones.

    Of `reps` fits, `errors` were wrong about the variable. The `mean` is of `averaged` fits.
    """

    axis: Axis
    x: list[float]
    true: list[float]
    mean: list[float]
    right: list[list[float]]
    wrong: list[list[float]]
    features: list[CheckedFeature]
    reps: int
    errors: int
    averaged: int


@dataclass(frozen=True, eq=False)
class Inclusion:
    """For every variable, true ones first, the share of `reps` fits that selected it."""

    reps: int
    names: list[str]
    truths: list[str]
    shares: list[float]
    mcses: list[float]
    groups: dict[str, list[str]]


@dataclass(frozen=True)
class Complexity:
    """The mean number of variables of each true (rows) and fitted complexity."""

    reps: int
    labels: list[str]
    totals: list[int]
    means: list[list[float]]
    shares: list[list[float]]


@dataclass(frozen=True, eq=False)
class Histogram:
    """The values of pmse, of which `beyond` lie past the last edge. `floor` is the truth's."""

    reps: int
    counts: list[int]
    edges: list[float]
    median: float
    floor: float
    beyond: int
    largest: float


@dataclass(frozen=True)
class MeasureRow:
    """A measure's uncapped estimate.

    Attributes
    ----------
    reps, lacking, tried : int
        The replications that gave a value, those that gave none, and all that were looked at.
    failed : int
        Those of the `lacking` that were lost because a method failed, be it a rival.
    denominator : str
        How variables that were not selected count, if there is a choice.
    refusal : str
        Why there is no estimate.
    """

    name: str
    meaning: str
    value: float
    mcse: float
    reps: int
    lacking: int
    tried: int
    failed: int = 0
    denominator: str = ""
    refusal: str = ""
    is_asked: bool = False


@dataclass(frozen=True)
class Variable:
    """A covariate in the population. Its `correlation` is with y, and NaN if y is not a number."""

    name: str
    type: str
    truth: str
    delta_r2: float
    correlation: float
    features: str


@dataclass(frozen=True)
class Correlated:
    """Two covariates, and their correlation in the population."""

    first: str
    second: str
    correlation: float


@dataclass(frozen=True)
class Recipe:
    """All that a methods section says of a design.

    Attributes
    ----------
    sources : list of str
        Keys of the publications that it is based on.
    terms : list of str
        The formulas that add up to the signal, after which it is multiplied by `factor`.
    family : str
        Empty for one of the user's own.
    variables : list of Variable
        The first of them, true ones first. `correlations` are among these, the largest first.
    """

    sources: list[str]
    n: int
    test_rows: int
    covariates: str
    types: dict[str, int]
    truths: dict[str, int]
    terms: list[str]
    factor: float
    intercept: float
    family: str
    link: str
    is_on_scale_of_y: bool
    outputs: int
    parameters: dict[str, float]
    snr: float
    errors: str
    observe: str
    is_shuffled: bool
    groups: dict[str, list[str]]
    forced: list[str]
    shape_range: list[float]
    variables: list[Variable]
    correlations: list[Correlated]


@dataclass(frozen=True, eq=False)
class Findings:
    """What the replications of one method on one design show.

    Attributes
    ----------
    position : int or None
        That of the design, in a study of many.
    data, results : int, list of int
        Checksums of the design's data, and of the first fits, by which studies are recognised.
    reps, failed : int
        The replications that ran, and those in which the method failed.
    """

    design: str
    position: int | None
    seed: int
    data: int
    results: list[int]
    reps: int
    failed: int
    first_failure: str
    curves: list[Curves] | Absent
    inclusion: Inclusion | Absent
    complexity: Complexity | Absent
    pmse: Histogram | Absent
    measures: list[MeasureRow]
    recipe: Recipe


@dataclass(frozen=True)
class Detail:
    """What a page needs beside a record's verdicts.

    Attributes
    ----------
    method, defined_at : str
        The method's name with what tells it from its like, and where a function was written.
    data : int
        A checksum of the data of the study's first design.
    findings : list of Findings
        For each design that decided a claim.
    """

    method: str
    defined_at: str
    data: int
    has_fixed_reps: bool
    tolerance: float
    clip: bool
    versions: dict[str, str]
    findings: list[Findings] = field(default_factory=list)
