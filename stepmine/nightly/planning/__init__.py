"""Decides which videos a night has, and what it judges them with."""
