"""Training an engine, and testing it on planted faults."""
