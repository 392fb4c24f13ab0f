"""The report's section on time: cycles, steps and waits."""
