"""One analysis of each of many traits."""
