// piecetrack: an 8x8 matrix of reed or Hall switches on an Arduino Uno or Nano.
// ../README.md gives the parts and the wiring, and says how to make the Arduino IDE find PiecetrackHost.h.

#include <PiecetrackHost.h>

const uint8_t ROW_PINS[8] = {10, 11, 12, 13, A0, A1, A2, A3};  // ranks 8 to 1; low selects one
const uint8_t COLUMN_PINS[8] = {2, 3, 4, 5, 6, 7, 8, 9};       // files a to h; low means a piece

// The time between selecting a row and reading it. Long wires must recharge through the weak pull-ups,
// and Hall switches must power up.
const uint16_t SETTLE_US = 500;

void setup() {
  for (uint8_t pin : COLUMN_PINS) pinMode(pin, INPUT_PULLUP);
  for (uint8_t pin : ROW_PINS) {
    digitalWrite(pin, HIGH);  // first, so that the row is not selected as it becomes an output
    pinMode(pin, OUTPUT);
  }
  host::begin("# piecetrack matrix\n");
}

void loop() {
  for (uint8_t row = 0; row < 8; row++) {
    digitalWrite(ROW_PINS[row], LOW);
    host::wait(SETTLE_US);
    for (uint8_t column = 0; column < 8; column++) {
      host::setReading(8 * row + column, digitalRead(COLUMN_PINS[column]) == LOW);
    }
    digitalWrite(ROW_PINS[row], HIGH);
  }
  host::finishScan();
}
