"""The semantic layer: a lexical screen, then an encoder."""
