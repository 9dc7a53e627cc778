"""Benchmarks as items: the catalogue, and how their columns are read."""
