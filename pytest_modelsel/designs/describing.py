"""A design's truth as a table."""

import html

import numpy as np
import pandas as pd

from pytest_modelsel.designs.terms import Groups
from pytest_modelsel.designs.truth import Truth

_MOST_DISPLAYED = 60


def table(truth: Truth, groups: Groups) -> pd.DataFrame:
    """A row for each variable. Groups and interactions have a column only if there are any."""
    names, lost = truth.covariates.schema.names, truth.delta_r2()
    columns = {
        "type": [_type(truth, name) for name in names],
        "truth": [truth.kinds.get(name, "noise") for name in names],
        "delta_r2": [lost.get(name, 0.0) for name in names],
        "correlation": truth.correlations,
        "cost": truth.costs if truth.kinds else np.nan,
        "features": ["; ".join(map(str, truth.features.get(name, ()))) for name in names],
    }
    if truth.interactions:
        columns["interacts_with"] = [", ".join(_partners(truth, name)) for name in names]
    if groups:
        group_of = {name: group for group, members in groups.items() for name in members}
        columns["group"] = [group_of.get(name, "") for name in names]
    return pd.DataFrame(columns, index=pd.Index(names, name="variable"))


def as_html(title: str, described: pd.DataFrame) -> str:
    """The table under a title, for a notebook."""
    if len(described) > _MOST_DISPLAYED:  # the rows that are cut should be noise
        described = described.sort_values("truth", key=lambda kind: kind == "noise", kind="stable")
    body = described.to_html(
        float_format="{:.3f}".format, max_rows=_MOST_DISPLAYED, index_names=False, border=0
    )
    heading = f"<p><code>{html.escape(title)}</code></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{body}</div>'


def _type(truth: Truth, name: str) -> str:
    if name in truth.covariates.schema.levels:
        return "categorical"
    if truth.is_continuous(name):
        return "continuous"
    return {1: "constant", 2: "binary"}.get(len(truth.grid(name)), "discrete")


def _partners(truth: Truth, name: str) -> list[str]:
    return [other for pair in truth.interactions if name in pair for other in pair if other != name]
