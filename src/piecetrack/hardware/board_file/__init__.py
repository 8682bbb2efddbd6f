"""Board files: TOML that describes one `Board`. docs/board-file.md lists the keys.

`schema` checks the form of each value, `checks` whether the values fit together, and `reader` and `writer`
convert between the text and a `Board`.
"""
