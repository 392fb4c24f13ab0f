"""The page on which the reference is written, drawn and tried on the last nights."""
