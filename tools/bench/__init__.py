"""Timings and recall beside peers. Not packaged."""
