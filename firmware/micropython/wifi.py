"""Joins a Wi-Fi network, and joins it again whenever it is lost, without waiting."""

import network

# An attempt that is cut short never succeeds, and a busy access point can take a while.
JOIN_MS = 20_000


class Wifi:
    def __init__(self, name, password):
        self._name, self._password = name, password
        self._wlan = network.WLAN(network.STA_IF)
        self._wlan.active(True)
        self._wlan.config(pm=self._wlan.PM_NONE)  # a radio that sleeps would delay the LEDs
        self._join_at = 0
        self._was_joined = False

    def step(self, now):
        """Returns whether the network is there."""
        is_joined = self._wlan.isconnected()
        if is_joined != self._was_joined:
            self._was_joined = is_joined
            print("joined" if is_joined else "lost", self._name)
        if not is_joined and now >= self._join_at:
            self._join_at = now + JOIN_MS
            print(f"joining {self._name} (status {self._wlan.status()})")
            try:
                self._wlan.disconnect()  # an ESP32 refuses to connect while it is still trying
                self._wlan.connect(self._name, self._password)
            except OSError as error:
                print("could not join:", error)
        return is_joined
