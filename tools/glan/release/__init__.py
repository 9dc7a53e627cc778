"""The folder that a command writes, and the ways that rows leave it."""
