"""The Forward U-Test of Li et al. (2011)."""
