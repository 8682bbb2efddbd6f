// piecetrack: 64 capacitive pads and an optional off-board pad, on six MPR121 and an Arduino Uno or Nano.
// ../README.md gives the parts and the wiring, and says how to make the Arduino IDE find PiecetrackHost.h.

#include <PiecetrackHost.h>
#include <Wire.h>

// The multiplexer is on A4 (SDA) and A5 (SCL). Chip n is on its branch n, and has channels 12n to 12n + 11.
const uint8_t MULTIPLEXER_ADDRESS = 0x71;  // TCA9548A with A0 high, since 0x70 is the LED driver's
const uint8_t CHIP_ADDRESS = 0x5A;
const uint8_t CHIPS = 6, PADS_PER_CHIP = 12;

// Lower is more sensitive. Keep the release threshold well under the touch threshold, or pads flicker.
const uint8_t TOUCH_THRESHOLD = 12, RELEASE_THRESHOLD = 6;

// The MPR121's registers, and the values to write to them.
const uint8_t TOUCH_STATUS = 0x00, THRESHOLDS = 0x41, ELECTRODES = 0x5E, RESET = 0x80;
const uint8_t TRACK_BASELINE = 0x80;  // in ELECTRODES, whose low bits count the pads in use
const uint8_t SETTINGS[][2] = {
    {0x2B, 1}, {0x2C, 1}, {0x2D, 14}, {0x2E, 0},  // how the baseline follows a rising reading
    {0x2F, 1}, {0x30, 5}, {0x31, 1},  {0x32, 0},  // and a falling one; it does not change during a touch
    {0x5D, 0x20},                                 // measure every millisecond
    {0x7D, 201}, {0x7E, 131}, {0x7F, 181},        // upper, lower and target charge for a 3.3 V supply
    {0x7B, 0x0B},                                 // find each pad's own charge, since their leads differ
};

bool missing[CHIPS];

uint8_t padCount(uint8_t chip) {
  return min(PADS_PER_CHIP, host::OFF_PAD + 1 - chip * PADS_PER_CHIP);
}

bool selectChip(uint8_t chip) {
  uint8_t branches = 1 << chip;
  return host::i2cWrite(MULTIPLEXER_ADDRESS, &branches, 1);
}

bool writeRegister(uint8_t address, uint8_t value) {
  const uint8_t bytes[] = {address, value};
  return host::i2cWrite(CHIP_ADDRESS, bytes, sizeof bytes);
}

// Fetches `count` registers, to be read with Wire.read(). No I2C stop may come between the write and the
// read, because a stop resets the chip's register address.
bool requestRegisters(uint8_t address, uint8_t count) {
  host::readSerial();
  Wire.beginTransmission(CHIP_ADDRESS);
  Wire.write(address);
  return Wire.endTransmission(false) == 0 && Wire.requestFrom(CHIP_ADDRESS, count) == count;
}

// Resets, configures and starts a chip. It accepts settings only while stopped, as after a reset.
bool startChip(uint8_t chip) {
  if (!selectChip(chip) || !writeRegister(RESET, 0x63)) return false;
  host::wait(1000);
  bool ok = true;
  for (auto &setting : SETTINGS) ok = ok && writeRegister(setting[0], setting[1]);
  for (uint8_t pad = 0; pad < padCount(chip); pad++) {
    ok = ok && writeRegister(THRESHOLDS + 2 * pad, TOUCH_THRESHOLD);
    ok = ok && writeRegister(THRESHOLDS + 2 * pad + 1, RELEASE_THRESHOLD);
  }
  return ok && writeRegister(ELECTRODES, TRACK_BASELINE | padCount(chip));
}

// A chip that lost power for a moment still answers, but has stopped measuring.
bool isRunning(uint8_t chip) {
  if (!selectChip(chip) || !requestRegisters(ELECTRODES, 1)) return false;
  return Wire.read() == (TRACK_BASELINE | padCount(chip));
}

void sendChipStatus(uint8_t chip) {
  host::send("# MPR121 ");
  host::send(chip, missing[chip] ? " is missing\n" : " is back\n");
}

// Sends a line when a chip goes missing or comes back.
void updateChipStatus(uint8_t chip, bool running) {
  if (missing[chip] != running) return;
  missing[chip] = !running;
  sendChipStatus(chip);
}

// One bit for each pad. A chip that doesn't answer reads as untouched.
uint16_t touchedPads(uint8_t chip) {
  if (!selectChip(chip) || !requestRegisters(TOUCH_STATUS, 2)) return 0;
  uint8_t low = Wire.read();
  return Wire.read() << 8 | low;
}

void setup() {
  host::begin("# piecetrack pads\n");
  for (uint8_t chip = 0; chip < CHIPS; chip++) missing[chip] = !startChip(chip);
}

void loop() {
  static uint8_t scans;
  bool checkChips = ++scans % 128 == 0;  // about once a second
  for (uint8_t chip = 0; chip < CHIPS; chip++) {
    if (checkChips) updateChipStatus(chip, isRunning(chip) || startChip(chip));
    uint16_t touched = touchedPads(chip);
    for (uint8_t pad = 0; pad < padCount(chip); pad++) {
      host::setReading(chip * PADS_PER_CHIP + pad, touched >> pad & 1);
    }
  }
  // Missing chips are reported again with every whole scan, for a host that connects later.
  for (uint8_t chip = 0; host::isWholeScanDue() && chip < CHIPS; chip++) {
    if (missing[chip]) sendChipStatus(chip);
  }
  host::finishScan();
  host::wait(2000);  // the chips have a new result only every 4 ms
}
