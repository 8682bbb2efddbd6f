"""How long hands and sensors take, in games with no rules."""

NEVER = 1 << 200
"""The deadline of something that waits for nothing."""

SLIDE_GAP_MS = 150
"""The longest gap between two cells of a slide."""

CROSSING_MS = 280
"""The longest that a piece covers a presence sensor in passing."""

ANNOUNCE_MS = 1400
"""The longest that a move waits to be announced."""

STEADY_MS = 1500
"""How long a flickering cell must hold a state to be believed."""
