"""The one owner of the verdict: what assessors found, what reviews make of that, and the decision."""
