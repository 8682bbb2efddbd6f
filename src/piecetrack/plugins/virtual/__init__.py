"""A board with no hardware. Gestures on the page make readings, as hands do on a real board."""
