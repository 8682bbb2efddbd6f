// A clock's time left, and how it is written.

/** A side's milliseconds, so long after the clock was sent. */
export function timeLeft(clock, side, passed) {
  const used = clock.running === side ? Math.max(0, passed - clock.delay_ms) : 0;
  return Math.max(0, clock.left_ms[side] - used);
}

/** Rounded up, so that only a fallen flag shows 0:00. */
export function clockText(ms) {
  const seconds = Math.ceil(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  const two = (number) => String(number).padStart(2, "0");
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`}:${two(seconds % 60)}`;
}
