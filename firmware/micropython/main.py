"""piecetrack: a matrix of switches on an ESP32 or a Pico W, which dials a hall over Wi-Fi.

One loop does everything, and no step of it waits for the network, so the matrix is always being scanned.
"""

import os
import time

import config
from backlog import Backlog
from leds import Leds
from link import Link
from matrix import Matrix
from settings import check_settings
from wifi import Wifi

REST_MS = 4


def main():
    address = check_settings(config)
    wifi = Wifi(config.WIFI_NAME, config.WIFI_PASSWORD)
    matrix = Matrix(config.ROW_PINS, config.COLUMN_PINS)
    rows, columns = len(config.ROW_PINS), len(config.COLUMN_PINS)
    leds = Leds(config.LED_PIN, rows, columns, config.LEDS_ZIGZAG, config.LED_BRIGHTNESS)
    backlog = Backlog(config.KEPT_READINGS, matrix.states)
    link = Link(address, config.HELLO.strip(), os.urandom(6).hex(), backlog, leds)

    now, ticks = 0, time.ticks_ms()
    while True:
        time.sleep_ms(REST_MS)
        # ticks_ms wraps round, and `now` never does. No two scans share a value of it.
        before, ticks = ticks, time.ticks_ms()
        now += max(time.ticks_diff(ticks, before), 1)
        backlog.add(now, matrix.scan(), matrix.states)
        link.step(now, wifi.step(now))
        leds.step(now)


main()
