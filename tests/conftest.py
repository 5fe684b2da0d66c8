"""The classifiers, and one mixed table with a model of each fitted to it."""

import pytest

from factor_granule import FactorGranuleClassifier, GranuleClassifier, SweepClassifier, make_loans

CLASSIFIERS = [SweepClassifier, GranuleClassifier, FactorGranuleClassifier]


@pytest.fixture(scope="session", params=CLASSIFIERS, ids=lambda cls: cls.__name__)
def classifier(request):
    """Each classifier's class in turn."""
    return request.param


@pytest.fixture
def loans():
    return make_loans(400, random_state=0)


@pytest.fixture(scope="session")
def fitted(classifier):
    """Each classifier, fitted to `loans`. It is shared, so a test must not change it."""
    return classifier().fit(*make_loans(400, random_state=0))
