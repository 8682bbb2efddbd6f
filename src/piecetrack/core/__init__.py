"""What every other layer needs: errors, the layout of cells, readings and named pieces."""
