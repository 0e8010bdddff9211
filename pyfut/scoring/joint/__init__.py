"""Null models whose score is a vector: of unordered classes, or of several traits at once."""
