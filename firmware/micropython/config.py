"""This board's settings. README.md explains them, and gives the wiring."""

import sys

WIFI_NAME = "my network"
WIFI_PASSWORD = "my password"

# The hall's IP address, and the port of its --boards.
HALL = "192.168.1.10:8065"

# This board's line from `piecetrack keys`: its name and its key.
HELLO = "@board1 KEY"

# GPIO numbers. The rows are ranks 8 to 1, and the columns are files a to h. With no LEDs, LED_PIN is None.
if sys.platform == "esp32":
    ROW_PINS = (4, 5, 23, 25, 26, 27, 32, 33)
    COLUMN_PINS = (13, 14, 16, 17, 18, 19, 21, 22)
    LED_PIN = 2
else:
    ROW_PINS = (0, 1, 2, 3, 4, 5, 6, 7)
    COLUMN_PINS = (8, 9, 10, 11, 12, 13, 14, 15)
    LED_PIN = 16

# The strip begins at a8. If it zigzags, every second rank runs from h to a.
LEDS_ZIGZAG = True

# From 1 to 255.
LED_BRIGHTNESS = 24

# How many readings are kept while the hall can't be reached. Each takes 10 bytes.
KEPT_READINGS = 4000
