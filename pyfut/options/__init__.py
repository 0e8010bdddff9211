"""How an option is declared once, and reaches signatures, checks, flags and provenance from there."""
