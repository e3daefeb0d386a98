"""Servers and commands for tests and benchmarks to run against."""
