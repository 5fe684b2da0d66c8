"""Classify tables with models that a person can read."""

from importlib.metadata import version

from factor_granule.classifiers.sweep import SweepClassifier
from factor_granule.table.loans import make_loans

__version__ = version("factor_granule")
__all__ = [
    "SweepClassifier",
    "make_loans",
]
