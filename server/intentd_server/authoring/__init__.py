"""Changing and reading bots."""
