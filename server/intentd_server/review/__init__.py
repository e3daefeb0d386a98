"""Captured traffic: recording it, the inbox, suggestions and erasure."""
