"""What the camera shows: its pose, its masks, freezes, and how like the training scene it is."""
