"""Following a game with no rules: any pieces on any grid, tracked by how they are handled."""
