"""Users' files, tables and arrays, each turned into a study."""
