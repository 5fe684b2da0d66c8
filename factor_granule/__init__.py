"""Classify tables with models that a person can read."""

from importlib.metadata import version

__version__ = version("factor_granule")
