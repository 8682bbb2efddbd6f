"""What is said aloud at a table, by espeak-ng, a browser or a screen reader. The wording is here alone."""
