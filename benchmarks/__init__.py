"""Benchmarks on public data. Run them from the repository root: `python -m benchmarks.NAME`."""
