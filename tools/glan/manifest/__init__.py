"""The manifests' models, read and written in one place."""
