"""The families of trait, a class each. `catalogue` lists them."""
