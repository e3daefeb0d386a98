"""Built-in entity types: numbers, money, dates, times and contact details.

Import `recognizer` only for a bot that declares one: it brings the libraries and the grammar.
"""
