"""Classify tables with models that a person can read."""

from importlib.metadata import version

from factor_granule.table.loans import make_loans

__version__ = version("factor_granule")
__all__ = [
    "make_loans",
]
