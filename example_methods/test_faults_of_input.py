"""Faults that no study sees, since a study gives every method the same plain DataFrame.

Each passes a claim and the invariances about values, and fails one about the form of the input.
"""

import numpy as np
import pytest
from scipy import sparse

import pytest_modelsel as ms


class Correlations:
    """Keeps the three columns that are most correlated with y."""

    def __call__(self, X, y, sample_weight=None):
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if sparse.issparse(X):
            values = self.centred_sparse(X, weights)
        else:
            values = self.centred(X.to_numpy(float), weights)
        y = self.centred(self.response(X, y), weights)
        strength = abs((weights * y) @ values) / np.sqrt(weights @ values**2)
        return np.sort(self.best(strength))

    def centred(self, values, weights):
        return values - np.average(values, axis=0, weights=weights)

    def centred_sparse(self, X, weights):
        return self.centred(X.toarray(), weights)

    def response(self, X, y):
        return y.to_numpy(float)

    def best(self, strength):
        return np.argsort(-strength)[:3]


class SortsYByItsLabels(Correlations):
    def response(self, X, y):
        return y.sort_index().to_numpy(float)


class CentresOnAllRows(Correlations):
    def centred(self, values, weights):
        return values - values.mean(axis=0)


class LeavesSparseUncentred(Correlations):
    def centred_sparse(self, X, weights):
        return X.toarray()


class CutsASetShort(Correlations):
    """Takes three from a set of the best four, whose order follows the hashes of their names."""

    def __call__(self, X, y):
        return list(set(X.columns[super().__call__(X, y)]))[:3]

    def best(self, strength):
        return np.argsort(-strength)[:4]


FAULTS = {
    SortsYByItsLabels: "index_labels",
    CentresOnAllRows: "weights_as_rows",
    LeavesSparseUncentred: "sparse_input",
    CutsASetShort: "hash_seed",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_claim_and_the_other_invariances_miss_the_fault(modelsel, fault):
    assert modelsel(fault(), ms.designs.sparse_linear(s=5, snr=4)).shows(ms.fdr <= 0.2)
    for invariance in ("repeatable", "row_order", "column_scale", "column_shift"):
        ms.properties.check(fault(), invariance, examples=3)


@pytest.mark.parametrize(("fault", "invariance"), FAULTS.items())
def test_its_invariance_finds_the_fault(fault, invariance):
    ms.properties.check(Correlations(), invariance, examples=1 if invariance == "hash_seed" else 8)
    with pytest.raises(ms.properties.InvarianceFailure, match=f"^{invariance}: "):
        ms.properties.check(fault(), invariance)
