"""The search for three factors that act beyond their pairs."""
