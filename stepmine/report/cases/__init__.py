"""The report's list of cases."""
