/* Models of the parts that can be connected to the simulated Uno, wired as in firmware/README.md. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <sim_avr.h>

enum { CHANNELS = 72 }; /* six MPR121 with 12 inputs each */
extern bool closed[CHANNELS]; /* switches with a magnet over them, or pads under a hand */

/* Prints the reason and exits. */
void fail(const char *reason);

void matrix_attach(avr_t *avr);
void matrix_update(void);

void i2c_attach(avr_t *avr);
void i2c_plug(const char *part, bool plugged);
void i2c_print_displays(void);
