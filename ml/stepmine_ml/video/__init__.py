"""Reading video files: containers, timestamps and decoding."""
