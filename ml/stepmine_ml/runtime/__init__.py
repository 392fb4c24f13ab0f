"""The cores, threads and device on which the work runs."""
