"""How long hands and sensors take. All are milliseconds."""

NEVER = 1 << 200
"""The deadline of something that waits for nothing."""

STEP = 150
"""The longest gap between two cells of a slide."""

CROSSING = 280
"""The longest that a piece covers a presence sensor in passing."""

ANNOUNCE = 1400
"""The longest that a move waits to be announced."""

STEADY = 1500
"""How long a flickering cell must hold a state to be believed."""
