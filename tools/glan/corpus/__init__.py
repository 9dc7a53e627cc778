"""A source as checked batches of rows, and the one pass that feeds every scan."""
