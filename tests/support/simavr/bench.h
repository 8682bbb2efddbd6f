/* The parts that can be wired to the simulated Uno, as firmware/README.md wires them. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sim_avr.h>

enum { CHANNELS = 72 };
extern bool closed[CHANNELS]; /* switches with a magnet over them, or pads under a hand */

void fail(const char *why);

void matrix_attach(avr_t *avr);
void matrix_update(void);

void i2c_attach(avr_t *avr);
void i2c_plug(const char *part, bool plugged);
void i2c_print_displays(void);
