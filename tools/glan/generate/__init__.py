"""New rows by the GLAN protocol (Li et al., arXiv 2402.13064)."""
