"""What a result says of several traits, or of unordered classes, once the search is done."""
