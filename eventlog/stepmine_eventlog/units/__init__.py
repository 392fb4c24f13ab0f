"""The units that a manufacturing system booked, and the cases that built them."""
