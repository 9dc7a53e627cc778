"""The statistics manifest."""
