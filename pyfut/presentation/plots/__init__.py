"""Figures of results. They stand apart from pyplot, and change none of matplotlib's settings."""
