"""Time studies: cycle times without labels, and the times of steps and stations."""
