"""The source of truth: bots, their examples and their embeddings in a database."""
