"""The dataset card, from the manifests and never from the corpus."""
