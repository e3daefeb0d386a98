"""Answering messages: the queue, and the cache of models."""
