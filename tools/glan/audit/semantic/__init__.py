"""The semantic layer: a cheap screen of meaning, then an encoder."""
