"""Classify tables with models that a person can read."""

from importlib.metadata import version

from factor_granule.classifiers.combined import FactorGranuleClassifier
from factor_granule.classifiers.granule import GranuleClassifier
from factor_granule.classifiers.implicit_factors import ImplicitFactors
from factor_granule.classifiers.index_matrix import IndexMatrix
from factor_granule.classifiers.loading import load
from factor_granule.classifiers.sweep import SweepClassifier
from factor_granule.granule.error_sequences import error_sequence
from factor_granule.table.loans import make_loans

lazy from factor_granule.views.explore import explore

__version__ = version("factor_granule")
__all__ = [
    "FactorGranuleClassifier",
    "GranuleClassifier",
    "ImplicitFactors",
    "IndexMatrix",
    "SweepClassifier",
    "error_sequence",
    "explore",
    "load",
    "make_loans",
]
