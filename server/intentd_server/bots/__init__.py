"""The rules, limits and revisions of bots, and the cache of loaded ones."""
