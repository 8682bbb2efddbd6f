/* The I2C bus and its chips. Each is modelled only far enough to check how a sketch drives it. */

#include "bench.h"

#include <stdio.h>
#include <string.h>

#include <avr_twi.h>

enum { LCD = 0x27, MPR121 = 0x5A, LEDS = 0x70, MULTIPLEXER = 0x71, CHIPS = 6 };
enum { TWBR = 0xB8, TWCR = 0xBC };

static avr_t *avr;
static avr_irq_t *to_master;

/* ---- HT16K33, the LED driver */

static struct { bool plugged, oscillating, on; uint8_t pointer, memory[16]; } leds;

static void leds_write(uint8_t byte, bool first) {
  if (!first) leds.memory[leds.pointer++ % 16] = byte;
  else if (byte >> 4 == 0) leds.pointer = byte;
  else if (byte >> 4 == 2) leds.oscillating = byte & 1;
  else if (byte >> 4 == 8) leds.on = byte & 1;
}

/* ---- HD44780 behind a PCF8574: P0 selects data, P2 is the clock, and P4..P7 are D4..D7 */

static struct {
  bool plugged, on, four_bit_mode, has_high_nibble;
  uint8_t pins, high_nibble, pointer;
  char memory[128];
  avr_cycle_count_t busy_until;
} lcd;

static void lcd_execute(uint8_t byte, bool is_character) {
  int busy_us = 37;
  if (is_character) lcd.memory[lcd.pointer++ % 128] = byte;
  else if (byte & 0x80) lcd.pointer = byte & 0x7F;
  else if (byte >> 5 == 1) lcd.four_bit_mode = !(byte & 0x10);
  else if (byte >> 3 == 1) lcd.on = byte & 4;
  else if (byte == 1) memset(lcd.memory, ' ', sizeof lcd.memory), lcd.pointer = 0, busy_us = 1520;
  lcd.busy_until = avr->cycle + busy_us * (avr->frequency / 1000000);
}

/* The LCD takes a nibble when the clock falls, unless it is still busy. */
static void lcd_write(uint8_t pins) {
  uint8_t previous = lcd.pins, nibble = previous & 0xF0;
  lcd.pins = pins;
  if (!(previous & 4) || pins & 4 || avr->cycle < lcd.busy_until) return;
  if (!lcd.four_bit_mode) lcd_execute(nibble, previous & 1);
  else if ((lcd.has_high_nibble = !lcd.has_high_nibble)) lcd.high_nibble = nibble;
  else lcd_execute(lcd.high_nibble | nibble >> 4, previous & 1);
}

/* ---- MPR121, one on each branch of a TCA9548A */

enum { THRESHOLDS = 0x41, ELECTRODES = 0x5E, RESET = 0x80 };
enum { TOUCH_COUNTS = 30 }; /* how far a touch lowers a pad's reading below its baseline */

static struct { bool plugged; uint8_t branches; } multiplexer;
static struct Chip { bool plugged; uint8_t pointer, registers[256]; } chips[CHIPS];

static struct Chip *selected_chip(void) {
  for (int n = 0; n < CHIPS; n++)
    if (multiplexer.branches == 1 << n && chips[n].plugged) return &chips[n];
  return NULL;
}

static void chip_write(struct Chip *chip, uint8_t byte, bool first) {
  if (first) {
    chip->pointer = byte;
    return;
  }
  uint8_t pointer = chip->pointer++;
  if (pointer == RESET && byte == 0x63) memset(chip->registers, 0, sizeof chip->registers);
  else if (pointer == ELECTRODES || !(chip->registers[ELECTRODES] & 0x3F)) chip->registers[pointer] = byte;
}

static uint8_t chip_read(struct Chip *chip) {
  int touched = 0;
  for (int pad = 0; pad < 12 && pad < (chip->registers[ELECTRODES] & 0x0F); pad++) {
    int threshold = chip->registers[THRESHOLDS + 2 * pad];
    /* If the threshold was left at 0, noise alone reads as a touch. */
    touched |= (!threshold || (closed[12 * (chip - chips) + pad] && TOUCH_COUNTS > threshold)) << pad;
  }
  uint8_t pointer = chip->pointer++;
  return pointer < 2 ? touched >> 8 * pointer : chip->registers[pointer];
}

/* ---- The bus */

static void on_message(avr_irq_t *irq, uint32_t value, void *unused) {
  static bool first;
  avr_twi_msg_t message = ((avr_twi_msg_irq_t){.u.v = value}).u.twi;
  int address = message.addr >> 1;
  struct Chip *chip = address == MPR121 ? selected_chip() : NULL;
  if (!(chip || (address == LCD && lcd.plugged) || (address == LEDS && leds.plugged) ||
        (address == MULTIPLEXER && multiplexer.plugged)))
    return;

  if (message.msg & TWI_COND_STOP && chip) chip->pointer = 0;
  if (message.msg & TWI_COND_START) first = true;
  if (message.msg & TWI_COND_WRITE) {
    if (chip) chip_write(chip, message.data, first);
    if (address == LCD) lcd_write(message.data);
    if (address == LEDS) leds_write(message.data, first);
    if (address == MULTIPLEXER) multiplexer.branches = message.data;
    first = false;
  }
  if (message.msg & (TWI_COND_START | TWI_COND_WRITE))
    avr_raise_irq(to_master, avr_twi_irq_msg(TWI_COND_ACK, message.addr, 1));
  if (message.msg & TWI_COND_READ && chip)
    avr_raise_irq(to_master, avr_twi_irq_msg(TWI_COND_READ, message.addr, chip_read(chip)));
}

/* simavr ends every transfer within microseconds, which would hide a sketch that loses serial input during
 * a long one. So delay the end by the nine clock cycles of a byte, or the one cycle of a start condition. */
static void delay_transfer(avr_t *avr, avr_io_addr_t address, uint8_t value, void *twi) {
  int clocks = value & 0x20 ? 1 : 9;
  for (avr_cycle_timer_slot_p slot = avr->cycle_timers.timer; slot; slot = slot->next) {
    if (slot->param != twi) continue;
    avr_cycle_timer_register(avr, clocks * (16 + 2 * avr->data[TWBR]), slot->timer, twi);
    return;
  }
}

void i2c_attach(avr_t *uno) {
  avr = uno;
  to_master = avr_io_getirq(avr, AVR_IOCTL_TWI_GETIRQ(0), TWI_IRQ_INPUT);
  avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_TWI_GETIRQ(0), TWI_IRQ_OUTPUT), on_message, NULL);
  for (avr_io_t *io = avr->io_port; io; io = io->next)
    if (!strcmp(io->kind, "twi")) avr_register_io_write(avr, TWCR, delay_transfer, io);
}

void i2c_plug(const char *part, bool plugged) {
  unsigned n;
  avr_cycle_count_t ready = avr->cycle + avr->frequency / 25; /* an LCD ignores its first 40 ms of input */
  if (!strcmp(part, "leds")) leds = (typeof(leds)){.plugged = plugged};
  else if (!strcmp(part, "lcd")) lcd = (typeof(lcd)){.plugged = plugged, .busy_until = ready};
  else if (!strcmp(part, "multiplexer")) multiplexer = (typeof(multiplexer)){.plugged = plugged};
  else if (sscanf(part, "chip%u", &n) == 1 && n < CHIPS) chips[n] = (struct Chip){.plugged = plugged};
  else fail("unknown part");
}

void i2c_print_displays(void) {
  putchar('=');
  for (int led = 0; led < 64; led++)
    putchar(leds.oscillating && leds.on && leds.memory[led / 8 * 2] >> led % 8 & 1 ? '1' : '0');
  printf("%-16.16s%.16s\n", lcd.on ? lcd.memory : "", lcd.on ? lcd.memory + 0x40 : "");
  fflush(stdout);
}
