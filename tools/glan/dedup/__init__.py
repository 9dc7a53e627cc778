"""Exact and near duplicates among the questions."""
