"""Flags, progress and exit codes."""
