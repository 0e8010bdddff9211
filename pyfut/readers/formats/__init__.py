"""Genotype files other than tables: a module for each, and `catalogue` to list them."""
