"""Normalising, n-grams, sentence boundaries and faults in generated text."""
