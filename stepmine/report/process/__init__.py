"""The report's section on the process: the work drawn on the reference, and the mined model."""
