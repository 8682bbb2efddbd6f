"""What commands show in a terminal, and what is typed there."""
