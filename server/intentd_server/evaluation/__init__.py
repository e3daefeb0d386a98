"""How good a set of answers is."""
