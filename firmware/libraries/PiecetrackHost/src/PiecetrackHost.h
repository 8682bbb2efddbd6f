// Connects a board's sensors to the host, which is the computer that runs piecetrack. The library debounces
// the readings, sends them over the serial port, and shows what the host sends on the optional LEDs and LCD.
//
// A sketch calls begin() in setup(). In loop(), it calls setReading() for every channel, then finishScan().
//
// The Arduino's 64-byte receive buffer fills in 5.5 ms, and the host's line for the LEDs is longer than that
// buffer. So a sketch must never block for that long. Use wait(), send() and i2cWrite(), which keep reading
// the serial port, in place of delay(), Serial.print() and Wire.
// Call readSerial() before any other I2C transfer.

#pragma once

#include <Arduino.h>

namespace host {

// ---- Settings

// Both displays are on the I2C bus: A4 (SDA) and A5 (SCL). Writing to one that is absent does no harm.
const uint8_t LED_ADDRESS = 0x70;  // HT16K33
const uint8_t LCD_ADDRESS = 0x27;  // HD44780 behind a PCF8574; a PCF8574A is at 0x3F
const uint8_t LCD_COLUMNS = 16;

// A change is sent once this many scans in a row have read it.
const uint8_t DEBOUNCE_SCANS = 3;

// ---- Channels, one for each sensor

const uint8_t SQUARES = 64;       // channels 0 to 63
const uint8_t OFF_PAD = SQUARES;  // the channel of the optional off-board pad, which is sent as "off"

// ---- Scanning

// Starts the serial port, the I2C bus and the displays, and sends `greeting`, which must end with a newline.
void begin(const char *greeting);

// Records what a channel reads in this scan: true for a piece on a switch, or a touch on a pad.
void setReading(uint8_t channel, bool state);

// Sends the debounced changes, and a whole scan if one is due. Then updates the displays.
void finishScan();

// Whether finishScan() is due to send a whole scan, as it is at the start and after the host sends "?".
bool isWholeScanDue();

// ---- Waiting and writing without losing the host's bytes

// Empties the receive buffer, and takes in each line that is now complete.
void readSerial();

// Sleeps until the first interrupt after `us` microseconds. The clock's interrupt comes every 1.024 ms.
void wait(uint16_t us);

// Sends text to the host.
void send(const char *text);

// Sends a number in decimal, followed by `suffix`.
void send(uint32_t number, const char *suffix);

// Writes bytes to an I2C device, and returns whether it acknowledged them.
bool i2cWrite(uint8_t address, const uint8_t *bytes, uint8_t count);

}  // namespace host
