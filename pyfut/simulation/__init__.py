"""Simulated studies under known genetic models, and the power to detect them."""
