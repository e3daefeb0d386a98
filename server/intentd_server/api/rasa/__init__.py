"""Standing in for the NLU server of Rasa 3."""
