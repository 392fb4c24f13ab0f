"""The gate through which every picture of a video leaves: clips, stills, previews and the players."""
