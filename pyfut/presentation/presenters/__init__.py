"""A presenter for each method: its words, tables and plots."""
