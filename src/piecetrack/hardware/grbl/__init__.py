"""A gantry driven by a GRBL controller.

`gantry.Grbl` carries pieces and keeps the magnet safe. It sends lines through a `client.GrblClient`.
"""
