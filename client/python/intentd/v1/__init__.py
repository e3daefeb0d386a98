"""Generated stubs for the `intentd.v1` API."""
