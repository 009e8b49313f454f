"""What happened while the replications ran, beside the values: warnings, remarks and reuse."""

from collections import Counter
from collections.abc import Sequence

from pytest_modelsel.engine.replication import Replication
from pytest_modelsel.engine.runs import Runs
from pytest_modelsel.studies.series import Series

_MOST_WARNINGS = 5


def observations(series: Sequence[Series]) -> list[str]:
    """Notes on each method, counted over the replications that these series took."""
    used: dict[Runs, range] = {}
    for source in (source for each in series for source in each.sources):
        first = source.start.replication
        taken = range(first, first + source.taken)
        used[source.runs] = max(used.get(source.runs, taken), taken, key=len)
    by_method: dict[tuple[bool, str], list[Runs]] = {}
    for source in (source for each in series for source in each.sources):
        same = by_method.setdefault((source.is_rival, source.runs.task.method.label), [])
        same.append(source.runs)
    notes = []
    for (_, label), listed in by_method.items():
        all_runs = list(dict.fromkeys(listed))
        kept = [runs.kept[r] for runs in all_runs for r in used[runs]]
        said = dict.fromkeys(note for runs in all_runs for note in runs.notes)
        reused = sum(r in runs.reused for runs in all_runs for r in used[runs])
        if reused:
            said[f"reused {reused} of {len(kept)} replications from the cache"] = None
        whose = f"{label}: " if len(by_method) > 1 else ""
        notes += [whose + note for note in (*_remarks(kept), *_warnings(kept), *said)]
    return notes


def _remarks(kept: Sequence[Replication]) -> list[str]:
    counts = Counter(remark for replication in kept for remark in set(replication.remarks))
    return [f"in {n} of {len(kept)}, {text}" for text, n in sorted(counts.items())]


def _warnings(kept: Sequence[Replication]) -> list[str]:
    warned = [warning for replication in kept for warning in replication.warnings]
    first = {warning.kind: warning.text for warning in reversed(warned)}
    kinds = Counter(warning.kind for warning in warned)
    notes = [
        f"warned {n} time{'s' * (n > 1)} in {len(kept)} replications: {first[kind]:.200}"
        for kind, n in kinds.most_common(_MOST_WARNINGS)
    ]
    if len(kinds) > _MOST_WARNINGS:
        notes.append(f"and {len(kinds) - _MOST_WARNINGS} more kinds of warning")
    return notes
