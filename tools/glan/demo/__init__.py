"""A model-written sample corpus, and a model-written exam with planted leaks."""
