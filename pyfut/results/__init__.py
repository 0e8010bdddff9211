"""What the analyses return: plain records whose fields are those of the saved JSON."""
