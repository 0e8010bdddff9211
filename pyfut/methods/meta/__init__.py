"""Effects of several studies, pooled."""
