"""The acceptance trial: cycles that were staged with known faults, against the machine's verdicts."""
