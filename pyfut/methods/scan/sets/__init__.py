"""The search for sets of markers, such as genes, that interact."""
