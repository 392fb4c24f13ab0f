"""The review queue: which cases of a plant are worth the morning's minutes."""
