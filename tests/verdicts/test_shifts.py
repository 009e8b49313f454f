import numpy as np
import pytest

from pytest_modelsel.verdicts.shifts import least_rise

SAMPLES = np.random.default_rng(0).normal(size=(40, 300))


@pytest.mark.parametrize("spread", [0.1, 2])
def test_a_change_of_spread_does_not_move_the_median(spread):
    assert sum(least_rise(spread * z, z, 0.5, 0.05) > 0 for z in SAMPLES) <= 0.05 * len(SAMPLES)


def test_a_shift_is_found_in_its_own_direction_alone():
    assert all(least_rise(z + 0.5, z, 0.5, 0.01) > 0 for z in SAMPLES[:5])
    assert all(least_rise(z - 0.5, z, 0.5, 0.01) < 0 for z in SAMPLES[:5])


def test_a_shift_from_a_constant_is_found():
    ones = np.ones(50)
    assert least_rise(2 * ones, ones, 0.5, 0.01) > 0 >= least_rise(ones, ones, 0.5, 0.01)
