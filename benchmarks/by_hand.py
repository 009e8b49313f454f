"""The Binder study as a user would write it without the plugin, in NumPy and pandas."""

import numpy as np
import pandas as pd

PAIRS = {
    0.8: [(1, 2)],
    0.5: [(5, 12), (6, 7), (6, 11), (11, 14)],
    0.3: [(1, 9), (3, 5), (6, 9), (6, 14), (7, 11), (7, 14), (8, 11)],
    -0.3: [(4, 7), (5, 6), (8, 9)],
    -0.5: [(3, 9), (4, 6)],
}
NAMES = "x1 x2 x3 x4a x4b x5 x6 x7 x8 x9a x9b x10 x11 x12 x13 x14 x15".split()  # noqa: SIM905
TRUE = {"x1", "x3", "x4a", "x5", "x6", "x8", "x10", "x11"}
CAPPED = [2, 5, 6, 7, 11, 12, 13, 14]
RANGES = {
    "x1": (38, 71),
    "x3": (10.4, 38.8),
    "x5": (1.97, 10.2),
    "x6": (0, 498),
    "x10": (5.54, 31.9),
    "x11": (38, 71),
}

_R = np.eye(15)
for _value, _pairs in PAIRS.items():
    for _i, _j in _pairs:
        _R[_i - 1, _j - 1] = _R[_j - 1, _i - 1] = _value
ROOT = np.linalg.cholesky(_R)


def rows(rng: np.random.Generator, n: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Covariates and signal."""
    z = ROOT @ rng.standard_normal((15, n))
    x = np.array(
        [
            np.maximum(np.trunc(10 * z[0] + 55), 1),
            z[1] < 0.6,
            np.exp(0.4 * z[2] + 3),
            z[3] >= -1.2,
            z[3] >= 0.75,
            np.exp(0.5 * z[4] + 1.5),
            np.trunc(np.maximum(0, 100 * np.exp(z[5]) - 20)),
            np.trunc(np.maximum(0, 80 * np.exp(z[6]) - 20)),
            z[7] < -0.35,
            (z[8] >= 0.5) & (z[8] < 1.5),
            z[8] >= 1.5,
            0.01 * np.trunc(100 * (z[9] + 4) ** 2),
            *np.trunc(10 * z[10:13] + 55),
            *(z[13:] < 0),
        ]
    )
    q1, q3 = np.quantile(x[CAPPED], [0.25, 0.75], axis=1, keepdims=True)
    x[CAPPED] = np.minimum(x[CAPPED], q3 + 5 * (q3 - q1))
    signal = (
        3.5 * np.sqrt(x[0])
        - 0.25 * x[0]
        + 2 * np.log((x[2] + 10) / 25) ** 2
        - 0.4 * x[3]
        - (0.15 * x[5] + 0.75 * np.exp(-((np.log(x[5]) - 1.5) ** 2) / 0.4))
        + 0.25 * np.log(x[6] + 1)
        + 0.4 * x[8]
        + 0.021 * x[11]
        + 0.04 * x[12]
    )
    return pd.DataFrame(x.T, columns=NAMES), signal


def draw(seed: int, n: int) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame, np.ndarray]:
    """One replication's training and test rows."""
    rng = np.random.default_rng(seed)
    X, signal = rows(rng, n)
    y = pd.Series(signal + rng.normal(0, 0.868**0.5, n))
    return X, y, *rows(rng, 1000)


def replicate(fit, seed: int, n: int) -> tuple[float, float, float, float]:
    """type1, type2, a rough type2_shape and pmse, with one call of predict for each column."""
    X, y, X_test, signal = draw(seed, n)
    predict = fit(X, y).predict
    selected, curves = set(), {}
    for name in X:
        probe = X.iloc[[0] * 201].copy()
        probe[name] = np.linspace(*RANGES.get(name, (X[name].min(), X[name].max())), 201)
        curves[name] = np.asarray(predict(probe))
        if np.ptp(curves[name]) > 1e-5:
            selected.add(name)
    rises = {name: np.diff(curves[name]) for name in RANGES}
    met = [
        45 <= 38 + 33 * curves["x1"].argmax() / 200 <= 55 and (np.diff(rises["x1"]) < 0).all(),
        12 <= 10.4 + 28.4 * curves["x3"].argmin() / 200 <= 20 and (rises["x3"][68:] > 0).all(),
        abs(rises["x5"][122]) < min(-rises["x5"][0], -rises["x5"][195]),
        (rises["x6"] > 0).all() and (np.diff(rises["x6"]) < 0).all(),
        *(rises[name][0] > 0 and np.ptp(rises[name]) < 1e-9 for name in ("x10", "x11")),
    ]
    pmse = 0.868 + np.mean((signal - np.asarray(predict(X_test))) ** 2)
    return len(selected - TRUE) / 9, len(TRUE - selected) / 8, 1 - np.mean(met), pmse
