"""English subject labels to broad fields."""
