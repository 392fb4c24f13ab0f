"""The list of a station's steps, and their renaming."""
