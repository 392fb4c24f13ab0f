"""The files of other tools: XES, ELAN, Label Studio and VIA."""
