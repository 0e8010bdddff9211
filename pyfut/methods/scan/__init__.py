"""pyfut's own analysis: one test of association, and one of interaction."""
