"""Loader, audit and dataset-card tooling for Korean instruction corpora. Start at `glan.api`."""

__version__ = "0.3.0"
