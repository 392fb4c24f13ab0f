"""Finds the repeating cycle in footage that has no labels."""
