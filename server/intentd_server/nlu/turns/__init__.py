"""Turns that are more than one plain sentence: stories, letters and several requests."""
