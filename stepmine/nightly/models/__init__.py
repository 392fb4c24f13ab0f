"""The models that the nights use: their versions, training and promotion."""
