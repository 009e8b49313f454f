import pytest_modelsel as ms
from pytest_modelsel.reports.data.detail import detail_of_estimates
from pytest_modelsel.studies.study import experiment_of


def software(method, design):
    experiment = experiment_of(ms.Study(method, design))
    return detail_of_estimates(experiment, experiment.at(0)).versions


def test_the_page_has_the_version_of_r_only_for_a_method_in_r(r, plain):
    found = software(r("function(X, y) 1"), plain())
    from rpy2.rinterface import evalr

    assert found["R"].split()[0] == evalr("format(getRversion())")[0]
    assert "R" not in software(lambda X, y: ["x1"], plain())
