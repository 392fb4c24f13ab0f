"""The version of stepmine."""

__version__ = "0.3.0"
