"""Moved to `stepmine.pictures.opening`."""

from stepmine.pictures.opening import length_of

__all__ = ["length_of"]
