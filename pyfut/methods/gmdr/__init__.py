"""Generalised multifactor dimensionality reduction (Lou et al. 2007)."""
