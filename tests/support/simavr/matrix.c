/* The switch matrix: 64 switches, each with a diode that lets a low row pull a column down. */

#include "bench.h"

#include <avr_ioport.h>

/* The delay of long wires, or of a Hall switch powering up. An earlier read gets the previous row. */
enum { LAG_US = 200 };

typedef struct { char port; int bit; } Pin;
static const Pin ROWS[] = {{'B', 2}, {'B', 3}, {'B', 4}, {'B', 5}, {'C', 0}, {'C', 1}, {'C', 2}, {'C', 3}};
static const Pin COLUMNS[] = {{'D', 2}, {'D', 3}, {'D', 4}, {'D', 5},
                              {'D', 6}, {'D', 7}, {'B', 0}, {'B', 1}};

static avr_t *avr;
static bool low_rows[8];

/* Each port has three consecutive registers: input, direction and output. Those of port B start at 0x23. */
static uint8_t *input(Pin pin) { return &avr->data[0x23 + 3 * (pin.port - 'B')]; }
static bool is_output(Pin pin) { return input(pin)[1] >> pin.bit & 1; }
static bool is_set(Pin pin) { return input(pin)[2] >> pin.bit & 1; }

void matrix_update(void) {
  for (int column = 0; column < 8; column++) {
    Pin pin = COLUMNS[column];
    if (is_output(pin)) fail("a column is driven");
    bool high = is_set(pin); /* nothing but its pull-up can raise it */
    for (int row = 0; row < 8; row++) high &= !(low_rows[row] && closed[8 * row + column]);
    *input(pin) = (*input(pin) & ~(1 << pin.bit)) | high << pin.bit;
  }
}

static avr_cycle_count_t settle(avr_t *avr, avr_cycle_count_t when, void *unused) {
  for (int row = 0; row < 8; row++) low_rows[row] = is_output(ROWS[row]) && !is_set(ROWS[row]);
  matrix_update();
  return 0;
}

static void pins_changed(avr_irq_t *irq, uint32_t value, void *unused) {
  avr_cycle_timer_register_usec(avr, LAG_US, settle, NULL);
}

void matrix_attach(avr_t *uno) {
  avr = uno;
  for (char port = 'B'; port <= 'D'; port++) {
    avr_irq_t *irqs = avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(port), 0);
    avr_irq_register_notify(irqs + IOPORT_IRQ_REG_PORT, pins_changed, NULL);
    avr_irq_register_notify(irqs + IOPORT_IRQ_DIRECTION_ALL, pins_changed, NULL);
  }
}
