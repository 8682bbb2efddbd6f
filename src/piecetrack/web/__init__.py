"""The web page and its API for a live table. The server decides, and the page only draws."""
