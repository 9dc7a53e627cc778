"""Benchmarks and the three layers that look for them in a corpus."""
