"""The report's clips and still pictures."""
