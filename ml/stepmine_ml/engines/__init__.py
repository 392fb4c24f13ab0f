"""The recognition engines, and what they share."""
