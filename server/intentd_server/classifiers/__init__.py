"""Vectors and text to a ranking and a verdict. No gRPC, and no state between calls."""
