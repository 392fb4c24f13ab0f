"""The default engine: motion and appearance into a temporal network."""
