"""The typed commands that the page, the terminal and the library all give."""
