"""What is wrong with a board's sensors, from their readings alone."""
