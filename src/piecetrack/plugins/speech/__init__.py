"""Speaking through espeak-ng."""
