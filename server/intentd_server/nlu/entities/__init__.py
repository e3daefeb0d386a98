"""Finding the values in a message: learned, listed, by pattern and built in."""
