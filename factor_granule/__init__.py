"""Classify tables with models that a person can read."""

from importlib.metadata import version

from factor_granule.classifiers.granule import GranuleClassifier
from factor_granule.classifiers.sweep import SweepClassifier
from factor_granule.granule.error_sequences import error_sequence
from factor_granule.table.loans import make_loans

__version__ = version("factor_granule")
__all__ = [
    "GranuleClassifier",
    "SweepClassifier",
    "error_sequence",
    "make_loans",
]
