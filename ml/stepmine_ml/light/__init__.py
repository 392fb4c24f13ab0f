"""Tells a change of light from a movement, and takes the light out of the pictures."""
