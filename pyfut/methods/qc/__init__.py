"""The quality of a study's genotypes."""
