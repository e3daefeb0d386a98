"""The methods that score a text against a bot's intents."""
