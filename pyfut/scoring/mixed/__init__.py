"""The mixed model. Arrays hold a row for each vector and a column for each subject, in single precision."""
