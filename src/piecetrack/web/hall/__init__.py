"""The web server of a hall."""
