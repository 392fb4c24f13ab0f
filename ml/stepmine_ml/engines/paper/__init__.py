"""The method of the paper "Video Process Mining and Model Matching", section 3.1."""
