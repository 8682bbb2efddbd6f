"""The magnet codes that a board file may give.

An emergency stop is a reset, after which GRBL may refuse all G-code. So the magnet must be on an output that
the reset itself switches off: the spindle or the coolant.
"""

import re

_SPINDLE_OFF, _COOLANT_OFF = "M5", "M9"
_OFF_BY_ON = {"M3": _SPINDLE_OFF, "M4": _SPINDLE_OFF, "M7": _COOLANT_OFF, "M8": _COOLANT_OFF}
_WORD = r"([MS])0*([0-9]{1,6})"


def on_code(value: object) -> str:
    """The G-code that switches the magnet on, in its usual spelling. Raises `ValueError` if it is unsafe."""
    words = _words(value)
    outputs = [word for word in words if word.startswith("M")]
    powers = [word for word in words if word.startswith("S")]
    if not outputs or not set(outputs) <= set(_OFF_BY_ON):
        raise ValueError(
            'expected just "M8", "M7", "M3 S1000" or "M4 S1000": an output that a reset switches off'
        )
    code = " ".join(words)
    if len(off_codes_for(code)) < len(outputs) or len(powers) > 1:
        raise ValueError("one output is set twice")
    if drives_spindle(code) and powers in ([], ["S0"]):
        raise ValueError('the spindle output needs a power, as in "M3 S1000"')
    return code


def off_code(value: object) -> str:
    """The G-code that switches the magnet off, in its usual spelling. Raises `ValueError` for any other."""
    words = dict.fromkeys(_words(value))
    if not words or not set(words) <= {_SPINDLE_OFF, _COOLANT_OFF, "S0"}:
        raise ValueError('expected just "M9" for the coolant output, or "M5" for the spindle output')
    return " ".join(words)


def off_codes_for(code: str) -> set[str]:
    """The codes that switch off what `code` switches on."""
    return {_OFF_BY_ON[word] for word in code.split() if word in _OFF_BY_ON}


def drives_spindle(code: str) -> bool:
    return _SPINDLE_OFF in off_codes_for(code)


def _words(value: object) -> list[str]:
    """Nothing, if there is anything but M and S words: no motion, second line or real-time byte gets by."""
    text = value.upper().replace(" ", "") if isinstance(value, str) and value.isascii() else ""
    return [] if re.sub(_WORD, "", text) else ["".join(word) for word in re.findall(_WORD, text)]
