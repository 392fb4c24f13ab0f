"""What a station keeps of its nights, and what a later night learns from that."""
