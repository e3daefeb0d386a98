"""Faults and overload, against real servers on loopback."""
