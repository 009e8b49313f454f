"""The numbers behind a study's figures and tables, in built-in types."""

import uuid
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.designs.streams import TEST_ROWS
from pytest_modelsel.measures import closeness, shape
from pytest_modelsel.measures.failure import failures
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.measures.selection import NONLINEAR, SELECTED, ones
from pytest_modelsel.measures.usual import usual_facts
from pytest_modelsel.reports import noting
from pytest_modelsel.reports.noting import EARLY
from pytest_modelsel.shapes import Curve
from pytest_modelsel.studies import tables
from pytest_modelsel.studies.series import Series
from pytest_modelsel.studies.simulation import Simulation
from pytest_modelsel.verdicts import estimates
from pytest_modelsel.versions import versions

Plain = dict[str, Any]

#: The fitted curves that a panel shows, the panels of a figure, and the rows of a list.
SAMPLE, MOST_PANELS, MOST_ROWS = 25, 12, 30

#: Beside true variables, noise gets a panel if it is bent in more than this share of the fits.
_OFTEN = 0.1
_MOST_RUG = 200

#: Two methods may print alike, so the page tells studies apart by a token.
_TOKENS: WeakKeyDictionary[Simulation, str] = WeakKeyDictionary()


def facts(design: Design) -> tuple[Fact, ...]:
    """What to note about each fit, so that `detail` needs no refit."""
    cheap = _cheap_facts(design)
    needs = [measure.scorer(design).facts for measure in _measures(design)]
    costly = [need for need in needs if not set(need) <= set(cheap)]
    if others := _other_curves(design):
        costly.append((shape.curves(others),))
    return tuple(dict.fromkeys([*usual_facts(design), *cheap, *map(noting.early, costly)]))


@np.errstate(all="ignore")  # wild fits overflow, and a report must not fail their test
def detail(simulation: Simulation, reps: int) -> Plain:
    """All that the page shows of a study, from its first `reps` replications."""
    design = simulation.design
    # One pass notes whatever is missing, so that no replication is refitted twice.
    small = [fact for fact in facts(design) if not fact.size]
    noting.note(simulation, small, min(reps, EARLY))
    noting.note(simulation, _cheap_facts(design), reps)
    first = design.draw()
    return {
        "study": _TOKENS.setdefault(simulation, uuid.uuid4().hex),
        # Designs too may print alike, but then their data differ.
        "data": zlib.crc32(first.block.tobytes() + first.response.tobytes()),
        "reps": reps,
        "curves": curves(simulation, reps),
        "inclusion": (included := inclusion(simulation, reps)),
        "complexity": complexity(simulation, reps),
        "pmse": pmse(simulation, reps),
        "measures": measures(simulation, _measures(design), reps),
        "simulation": _simulation(simulation, [row["name"] for row in included.get("rows", ())]),
    }


def axis(data: Dataset, name: str) -> Plain:
    """A variable's name, levels if it has any, and values in one data set."""
    schema = data.design.schema
    levels = schema.levels[name].categories if name in schema.levels else ()
    return {
        "name": name,
        "levels": [str(level) for level in levels],
        "discrete": not data.design.truth.is_continuous(name),
        "rug": data.block[schema.position[name], :_MOST_RUG].tolist(),
    }


def curves(simulation: Simulation, reps: int, names: Sequence[str] | None = None) -> Plain:
    """A panel of fitted curves for each variable; by default, for those that tell the most."""
    design = simulation.design
    featured, others = tuple(design.features), _other_curves(design)
    fitted: dict[str, dict[int, Curve]] = {}
    refusal = ""

    def gather(found: tuple[dict[int, Any], str]) -> None:
        nonlocal refusal
        refusal = refusal or found[1]
        for r, by_name in found[0].items():
            for name, curve in by_name.items():
                fitted.setdefault(name, {})[r] = curve

    if names is not None and not set(names) <= set(featured):
        gather(noting.values_of(simulation, shape.curves(tuple(names)), reps))
    elif featured:
        fact = shape.curves(featured)
        noting.note(simulation, [SELECTED], reps)
        # Curves are kept only while there is room, and those that were are enough.
        gather(
            noting.values_of(
                simulation, fact, max(noting.at_hand(simulation, [fact], reps), min(reps, EARLY))
            )
        )
    if names is None and others:
        bundles, refused = noting.values_of(
            simulation, noting.early((shape.curves(others),)), min(reps, EARLY)
        )
        gather(({r: by_name for r, (by_name,) in bundles.items()}, refused))
    if not fitted:
        return {"refusal": refusal or "no fitted curve was found"} if featured or names else {}
    selected, bent = (noting.values_of(simulation, fact, reps)[0] for fact in (SELECTED, NONLINEAR))
    faults = {name: _faults(design, name, fitted[name], selected, bent) for name in fitted}
    omitted = 0
    if names is None:
        names, omitted = _telling(design, {v: len(faults[v][0]) / len(fitted[v]) for v in fitted})
    data = design.draw(simulation.settings.seed)
    panels = [_panel(data, name, fitted[name], *faults[name]) for name in names]
    scale = design.truth.family.link_name
    return {"panels": panels, "omitted": omitted, "scale": scale} if panels else {}


def inclusion(simulation: Simulation, reps: int) -> Plain:
    """How often each variable was selected. Of many, the rows are those most often wrong."""
    design, truth = simulation.design, simulation.design.truths
    selected, refusal = noting.values_of(simulation, SELECTED, reps)
    if not selected:
        return {"refusal": refusal}
    counts = Counter(design.variables[j] for flags in selected.values() for j in ones(flags))
    true = sorted((name for name in truth if truth[name] != "noise"), key=counts.__getitem__)
    noise = sorted(design.noise, key=lambda name: -counts[name])
    true = true[: max(MOST_ROWS - len(noise), MOST_ROWS * 2 // 3)]
    shown = {*true, *noise[: MOST_ROWS - len(true)]}

    def row(name: str) -> Plain:
        values = (np.arange(len(selected)) < counts[name]).astype(float)
        share, mcse = float(values.mean()), estimates.mcse(values)
        return {"name": name, "truth": truth[name], "share": share, "mcse": mcse}

    rest: dict[str, list[float]] = {}
    for name in truth:
        if name not in shown:
            rest.setdefault(truth[name], []).append(counts[name] / len(selected))
    return {
        "reps": len(selected),
        "rows": [row(name) for name in truth if name in shown],
        "rest": [
            {"truth": kind, "count": len(shares), "share": float(np.mean(shares))}
            for kind, shares in rest.items()
        ],
    }


def complexity(simulation: Simulation, reps: int) -> Plain:
    """The 3 x 3 table: mean numbers of variables, and each as a share of its row."""
    cells = simulation.survey(tables.complexity_cells(), reps)
    table = tables.complexity_table(cells)
    means = table.to_numpy()
    if np.isnan(means).any():
        return {"refusal": _reason(cells[0])}
    totals = means.sum(axis=1, keepdims=True).round()
    return {
        "labels": list(table.index),
        "totals": totals.ravel().astype(int).tolist(),
        "means": means.tolist(),
        "shares": (means / totals.clip(1)).tolist(),
    }


def pmse(simulation: Simulation, reps: int) -> Plain:
    """A histogram of pmse. Values far out are only counted, so that the rest stay visible."""
    design = simulation.design
    if not tables.applicable([closeness.pmse], design):
        return {"refusal": "pmse is undefined for a Cox design"}
    (series,) = simulation.survey([closeness.pmse], reps)
    values = series.array()
    values = values[~np.isnan(values)]
    if not len(values):
        return {"refusal": _reason(series)}
    first, median, third = np.quantile(values, [0.25, 0.5, 0.75]).tolist()
    near = values[values <= third + 5 * (third - first)]
    margin = 0.01 * median if np.ptp(near) <= 1e-6 * median else 0.0
    bins = min(max(round(1.5 * len(near) ** 0.5), 5), 30)
    counts, edges = np.histogram(near, bins, (near.min() - margin, near.max() + margin))
    return {
        "counts": counts.tolist(),
        "edges": edges.tolist(),
        "median": median,
        "floor": float(design.error_variance) if design.family == "gaussian" else None,
        "beyond": len(values) - len(near),
        "largest": float(values.max()),
    }


def measures(simulation: Simulation, wanted: Sequence[Measure], reps: int) -> list[Plain]:
    """Each measure's estimate: from all the replications if they have its facts, else the first."""
    whole = [
        m
        for m in wanted
        if noting.at_hand(simulation, m.scorer(simulation.design).facts, reps) == reps
    ]
    early = [noting.EarlySeries(m, simulation) for m in wanted if m not in whole]
    with simulation.setup.feeding() as feeder:
        feeder.feed(early, range(min(reps, EARLY)))
    found = {series.measure: series for series in [*simulation.survey(whole, reps), *early]}
    return [estimated(found[measure]) for measure in wanted]


def estimated(series: Series) -> Plain:
    """One row of the table of measures."""
    found = tables.estimate(series)
    return {
        "name": str(series.measure),
        "value": float(found.value),
        "mcse": float(found.mcse),
        "reps": found.reps,
        "refusal": "" if found.reps else _reason(series),
    }


def _reason(series: Series) -> str:
    if series.refusal or series.first_failure:
        return " ".join(series.refusal.split()) or "the method failed"
    return "no replication gave a value"


def _measures(design: Design) -> list[Measure]:
    """The measures of `Study.summary`; of a wide design, curves are compared for true ones only."""
    wanted: Sequence[Measure] = tables.OVERALL
    if len(design.variables) > MOST_ROWS:
        by_curve = tables.CURVES
        true = (design.nonlinear + design.linear)[:MOST_PANELS]
        wanted = [m[true] if m in by_curve else m for m in wanted if true or m not in by_curve]
    return tables.applicable(wanted, design)


def _cheap_facts(design: Design) -> list[Fact]:
    return [fact for fact in usual_facts(design) + failures.scorer(design).facts if not fact.size]


def _other_curves(design: Design) -> tuple[str, ...]:
    """Variables without features whose curves may be worth a look: categories, and bent noise."""
    levels, can_bend = design.schema.levels, design.truth.can_bend
    true = [name for name in design.truths if name in design.truth.slopes]
    names = [name for name in true if name in levels or can_bend(name)]
    names += filter(can_bend, design.noise[:MOST_ROWS])
    return tuple(name for name in names if name not in design.features)[:MOST_PANELS]


def _faults(
    design: Design,
    name: str,
    fitted: Mapping[int, Curve],
    selected: Mapping[int, int],
    bent: Mapping[int, int],
) -> tuple[set[int], list[int]]:
    """The replications whose curve offends, and how many miss each feature."""
    j = design.schema.position[name]
    dropped = {r for r in fitted if not selected.get(r, 0) >> j & 1}
    misses = [
        {r for r, curve in fitted.items() if r in dropped or not feature.holds(curve)}
        for feature in design.features.get(name, ())
    ]
    if name not in design.truth.slopes:
        return {r for r in fitted if bent.get(r, 0) >> j & 1}, []
    return dropped.union(*misses), [len(missed) for missed in misses]


def _telling(design: Design, offending: Mapping[str, float]) -> tuple[list[str], int]:
    """The true variables and the most bent noise, worst first if some must be left out."""
    worst = sorted(offending, key=lambda name: -offending[name])
    true = [name for name in worst if name in design.truth.slopes]
    noise = [name for name in worst if name not in true and offending[name] > _OFTEN * bool(true)]
    shown = {*(true + noise[: 3 if true else None])[:MOST_PANELS]}
    return [name for name in design.truths if name in shown], len(set(true) - shown)


def _panel(
    data: Dataset, name: str, fitted: Mapping[int, Curve], offending: set[int], misses: list[int]
) -> Plain:
    design, about = data.design, axis(data, name)
    true, step = design.truth.curve(name), 1 if about["discrete"] else 2
    x, y = true.grid[::step], true.values[::step] - true.values[::step].mean()

    def aligned(curve: Curve) -> Floats:
        """At the true curve's level, and NaN where the model would not predict."""
        values: Floats = np.interp(x, curve.grid, curve.values, np.nan, np.nan)
        there = ~np.isnan(values)
        return values + float((y - values)[there].sum() / max(there.sum(), 1))

    every = {r: aligned(curve) for r, curve in fitted.items()}
    sample = np.random.default_rng(data.seed).permutation(list(every))[:SAMPLE].tolist()
    if offending and offending.isdisjoint(sample):
        sample.append(min(offending))
    features = design.features.get(name, ())
    return about | {
        "truth": design.truths[name],
        "x": x.tolist(),
        "true": y.tolist(),
        "mean": np.ma.masked_invalid(list(every.values())).mean(axis=0).filled(np.nan).tolist(),
        "sound": [every[r].tolist() for r in sample if r not in offending],
        "offending": [every[r].tolist() for r in sample if r in offending],
        "reps": len(every),
        "offended": len(offending),
        "features": [
            {"text": str(f), "windows": [[*map(float, w)] for w in f.windows], "missed": missed}
            for f, missed in zip(features, misses, strict=True)
        ],
    }


def _simulation(simulation: Simulation, shown: Sequence[str]) -> Plain:
    """What a methods section has to say."""
    design, settings = simulation.design, simulation.settings
    truth, described = design.truth, design.describe()
    listed = described.loc[list(shown or design.truths)[:MOST_ROWS]].reset_index()
    listed["slope"] = [truth.slopes.get(name) or np.nan for name in listed["variable"]]
    return {
        "n": design.n,
        "test_rows": TEST_ROWS,
        "covariates": repr(design.covariates),
        "types": dict(Counter(map(str, described["type"]))),
        "truths": dict(Counter(design.truths.values())),
        "forced": list(design.forced),
        "family": design.family,
        "link": truth.family.link_name,
        "parameter": [truth.family.parameter, float(truth.parameter)],
        "snr": float(design.snr),
        "shape_range": list(design.shape_range),
        "variables": listed.to_dict("records"),
        "fixed": settings.reps is not None,
        "max_reps": settings.most_reps,
        "tolerance": settings.tolerance,
        "clip": bool(settings.clip),
        "versions": versions(),
    }
