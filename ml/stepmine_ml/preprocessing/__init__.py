"""The CPU half of recognition, which turns a video into the arrays that an engine reads."""
