"""Sources as one corpus: its rows, their fields and roles, and the one pass over them."""
