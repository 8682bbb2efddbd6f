/* bench SKETCH.elf FD: runs a sketch on an Uno in simavr, with file descriptor FD as its serial port.
 *
 * Simulated time passes only during `until`, and then as fast as it can. Commands come on standard input:
 *
 *   set CHANNEL 0|1   open or close a switch, or release or touch a pad
 *   plug PART 0|1     remove or fit leds, lcd, multiplexer or chip0..chip5; a part loses its state
 *   until US          run until that many microseconds after boot
 *   displays          print "=", the 64 LEDs, and the LCD's two lines
 */

#include "bench.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <avr_uart.h>
#include <sim_elf.h>

enum { HZ = 16000000, BAUD = 115200, BYTE_CYCLES = HZ / BAUD * 10, UCSR0A = 0xC0, UBRR0L = 0xC4 };

bool closed[CHANNELS];
static avr_t *avr;
static avr_uart_t *uart;
static int serial_fd;

void fail(const char *reason) {
  fprintf(stderr, "bench: %s\n", reason);
  exit(1);
}

static void to_host(avr_irq_t *irq, uint32_t value, void *unused) {
  int baud = HZ / (avr->data[UCSR0A] & 2 ? 8 : 16) / (avr->data[UBRR0L] + 1);
  if (abs(baud - BAUD) > BAUD * 3 / 100) fail("the wrong baud rate");
  uart->cycles_per_byte = BYTE_CYCLES; /* simavr's default is slower than a real serial line */
  uint8_t byte = value;
  if (write(serial_fd, &byte, 1) != 1) fail("the serial line is closed");
}

/* Bytes come back to back, with no flow control, so a sketch that is slow to read them loses some. */
static avr_cycle_count_t from_host(avr_t *avr, avr_cycle_count_t when, void *unused) {
  struct pollfd waiting = {serial_fd, POLLIN, 0};
  uint8_t byte;
  if (poll(&waiting, 1, 0) != 1 || read(serial_fd, &byte, 1) != 1) return when + HZ / 100;
  avr_raise_irq(uart->io.irq + UART_IRQ_INPUT, byte);
  return when + BYTE_CYCLES;
}

/* When the sketch sleeps, simavr would by default sleep in real time too. */
static void skip_sleep(avr_t *avr, avr_cycle_count_t cycles) {}

static void boot(const char *path) {
  static elf_firmware_t firmware;
  if (elf_read_firmware(path, &firmware)) fail("can't read the sketch");
  avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  firmware.frequency = HZ;
  avr_load_firmware(avr, &firmware);
  avr->sleep = skip_sleep;

  for (avr_io_t *io = avr->io_port; io; io = io->next)
    if (!strcmp(io->kind, "uart")) uart = (avr_uart_t *)io;
  uart->flags = 0; /* no echo, and no real sleep when the sketch polls */
  avr_irq_register_notify(uart->io.irq + UART_IRQ_OUTPUT, to_host, NULL);
  avr_cycle_timer_register(avr, HZ / 100, from_host, NULL);
  matrix_attach(avr);
  i2c_attach(avr);
}

int main(int count, char **arguments) {
  if (count != 3) fail("usage: bench SKETCH.elf FD");
  serial_fd = atoi(arguments[2]);
  boot(arguments[1]);

  char command[80], part[16];
  unsigned channel, on;
  uint64_t us;
  while (fgets(command, sizeof command, stdin)) {
    if (sscanf(command, "set %u %u", &channel, &on) == 2 && channel < CHANNELS) {
      closed[channel] = on;
      matrix_update();
    } else if (sscanf(command, "plug %15s %u", part, &on) == 2) {
      i2c_plug(part, on);
    } else if (sscanf(command, "until %" SCNu64, &us) == 1) {
      while (avr->cycle < us * (HZ / 1000000))
        if (avr_run(avr) >= cpu_Done) fail("the sketch crashed");
    } else if (!strcmp(command, "displays\n")) {
      i2c_print_displays();
    } else {
      fail("unknown command");
    }
  }
}
