"""Keeps people's names and pictures from lasting: which columns may stay, and how the rest is erased."""
