// The serial line format, debouncing, and the drivers of the LEDs and the LCD.

#include "PiecetrackHost.h"

#include <Wire.h>
#include <avr/sleep.h>

namespace host {

// ---- From the host

static char lights[SQUARES], lcdText[2 * LCD_COLUMNS];  // as last received, padded with zero bytes
static bool lightsChanged = true, wholeScanDue = true;

void readSerial() {
  static char line[2 + SQUARES + 1];  // "L,", a character for each LED, and '\0'. Longer lines are cut.
  static uint8_t length;
  while (Serial.available()) {
    char character = Serial.read();
    if (character != '\n') {
      if (character != '\r' && length < sizeof line - 1) line[length++] = character;
      continue;
    }
    line[length] = '\0';
    length = 0;
    if (!strcmp(line, "?")) wholeScanDue = true;
    if (!strncmp(line, "T,", 2)) strncpy(lcdText, line + 2, LCD_COLUMNS);
    if (!strncmp(line, "C,", 2)) strncpy(lcdText + LCD_COLUMNS, line + 2, LCD_COLUMNS);
    if (!strncmp(line, "L,", 2)) {
      strncpy(lights, line + 2, sizeof lights);
      lightsChanged = true;
    }
  }
}

bool isWholeScanDue() {
  return wholeScanDue;
}

void wait(uint16_t us) {
  uint32_t began = micros();
  do {
    sleep_mode();
    readSerial();
  } while (micros() - began < us);
}

// ---- LEDs and LCD

bool i2cWrite(uint8_t address, const uint8_t *bytes, uint8_t count) {
  readSerial();
  Wire.beginTransmission(address);
  Wire.write(bytes, count);
  return Wire.endTransmission() == 0;
}

// The characters of an "L," line. Any other character leaves its LED dark.
const char LIGHT_DESTINATION = '1', LIGHT_FIX = '2', LIGHT_FROM = '3', LIGHT_TO = '4';

// A square to fix blinks fast, and the end of a move to copy blinks slowly. A tick is 128 ms.
static bool isLit(char light, uint8_t tick) {
  if (light == LIGHT_FIX) return tick & 1;
  if (light == LIGHT_TO) return tick & 4;
  return light == LIGHT_DESTINATION || light == LIGHT_FROM;
}

static void drawLights() {
  static uint8_t drawnTick;
  uint8_t tick = millis() / 128;
  if (tick == drawnTick && !lightsChanged) return;
  drawnTick = tick;
  lightsChanged = false;
  uint8_t frame[1 + 16] = {};  // address 0, then two bytes for each of the chip's eight cathode lines
  for (uint8_t led = 0; led < SQUARES; led++) {
    if (isLit(lights[led], tick)) frame[1 + led / 8 * 2] |= 1 << led % 8;
  }
  i2cWrite(LED_ADDRESS, frame, sizeof frame);
}

// Bits for the PCF8574's pins. P0 is low for a command and high for a character; P4 to P7 carry the data.
const uint8_t LCD_COMMAND = 0x00, LCD_CHARACTER = 0x01, LCD_ENABLE = 0x04, LCD_BACKLIGHT = 0x08;
const uint8_t LCD_SET_CURSOR = 0x80;  // a command, whose low bits are the column
const uint8_t LCD_SECOND_LINE = 0x40;

static void writeLcdNibble(uint8_t nibble, uint8_t kind) {
  uint8_t pins = nibble << 4 | kind | LCD_BACKLIGHT;
  const uint8_t pulse[] = {pins, uint8_t(pins | LCD_ENABLE), pins};
  i2cWrite(LCD_ADDRESS, pulse, sizeof pulse);
}

static void writeLcdByte(uint8_t value, uint8_t kind) {
  writeLcdNibble(value >> 4, kind);
  writeLcdNibble(value & 0x0F, kind);
}

// Draws one changed character in each scan, because a whole line would leave the sensors unread for 15 ms.
static void drawText() {
  static char drawn[sizeof lcdText];
  for (uint8_t at = 0; at < sizeof lcdText; at++) {
    if (drawn[at] == lcdText[at]) continue;
    drawn[at] = lcdText[at];
    writeLcdByte(LCD_SET_CURSOR | (at < LCD_COLUMNS ? 0 : LCD_SECOND_LINE) | at % LCD_COLUMNS, LCD_COMMAND);
    writeLcdByte(drawn[at] ? drawn[at] : ' ', LCD_CHARACTER);
    return;
  }
}

static void startDisplays() {
  const uint8_t ledCommands[] = {0x21, 0xEF, 0x81};        // oscillator on, full brightness, display on
  const uint8_t lcdModes[] = {3, 3, 3, 2};                 // reaches 4-bit mode from any state
  const uint8_t lcdCommands[] = {0x28, 0x0C, 0x06, 0x01};  // two lines, display on, left to right, clear
  wait(50000);                                             // the LCD ignores commands while it powers up
  for (uint8_t mode : lcdModes) {
    writeLcdNibble(mode, LCD_COMMAND);
    wait(5000);
  }
  for (uint8_t command : lcdCommands) writeLcdByte(command, LCD_COMMAND);
  wait(2000);    // clearing the LCD is slow
  drawLights();  // before the LEDs are switched on, because their chip's memory starts out random
  for (uint8_t command : ledCommands) i2cWrite(LED_ADDRESS, &command, 1);
}

// ---- To the host

static bool states[SQUARES + 1];             // each channel's debounced state, which is what the host has
static uint8_t differingScans[SQUARES + 1];  // how many scans in a row have read the opposite state

void send(const char *text) {
  while (*text) {
    readSerial();
    Serial.write(*text++);
  }
}

void send(uint32_t number, const char *suffix) {
  char digits[11];
  send(ultoa(number, digits, 10));
  send(suffix);
}

static void sendChannel(uint32_t ms, uint8_t channel) {
  send(ms, ",");
  if (channel == OFF_PAD) send("off,");
  else send(channel, ",");
  send(states[channel], "\n");
}

void begin(const char *greeting) {
  Serial.begin(115200);
  send("\n");  // ends any line that a reset cut short
  send(greeting);
  Wire.begin();
  Wire.setWireTimeout(3000, true);  // a jammed bus must not hang the board
  startDisplays();
  const uint8_t idle = LCD_BACKLIGHT;
  if (i2cWrite(LCD_ADDRESS, &idle, 1)) send("lines=2\n");  // an LCD has answered, so ask for the game's clock
}

void setReading(uint8_t channel, bool state) {
  differingScans[channel] = state == states[channel] ? 0 : differingScans[channel] + 1;
}

void finishScan() {
  static bool started;
  static bool hasOffPad;  // the pad is optional, so it is not sent until it has been touched
  uint32_t ms = millis();
  for (uint8_t channel = 0; channel <= OFF_PAD; channel++) {
    // The first scan is not debounced, or the host would be sent an empty board.
    if (differingScans[channel] < (started ? DEBOUNCE_SCANS : 1)) continue;
    differingScans[channel] = 0;
    states[channel] = !states[channel];
    if (channel == OFF_PAD) hasOffPad = true;
    if (started) sendChannel(ms, channel);
  }
  started = true;
  if (wholeScanDue) {
    wholeScanDue = false;
    send(ms, ",");
    for (uint8_t square = 0; square < SQUARES; square++) send(states[square] ? "1" : "0");
    send("\n");
    if (hasOffPad) sendChannel(ms, OFF_PAD);
  }
  drawLights();
  drawText();
}

}  // namespace host
