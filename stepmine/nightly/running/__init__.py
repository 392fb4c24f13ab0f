"""Recognises and checks the videos of a planned night."""
