"""The queue's player, which goes from clip to clip across a plant's stations."""
