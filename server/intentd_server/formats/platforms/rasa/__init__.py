"""Rasa's projects and training data, in and out."""
