"""Tests of markers and pairs, their tails, and their adjustment for a search."""
