"""One file for each command, with its options, its result and its run.

Each imports what it runs inside its function. So `--help` loads neither numpy nor Arrow, and a
command loads nothing that only another needs.
"""
