"""Publishes a night's reports, and tells people how the night went."""
