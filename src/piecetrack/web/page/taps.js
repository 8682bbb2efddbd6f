// Makes a double tap count once.
//
// By the time that a second tap lands, the page may have been redrawn: the next question, a dialog's button or the
// board is now under the finger. The table can't tell that from a tap that was meant, so the page ignores it.

import { answered } from "./api.js";

const SECOND_TAP_MS = 600;
const AFTER_ANSWER_MS = 300;
const LONGEST_WAIT_MS = 3000;
const SAME_PLACE_PIXELS = 40;
const GUARDED = ":is(#prompt-card, dialog, nav, #virtual, #lines, #analysis) button:not(.repeatable)";

let lastTap = null;

const delay = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** A click from the keyboard has no place, and repeats whatever came before. */
function isRepeat(event) {
  if (!lastTap || event.target.closest?.(".urgent")) return false;
  if (event.type === "click" && !event.detail) return Boolean(event.target.closest("button"));
  return Math.hypot(event.clientX - lastTap.clientX, event.clientY - lastTap.clientY) < SAME_PLACE_PIXELS;
}

async function pauseAfter(tap) {
  lastTap = tap;
  document.body.classList.add("pausing");
  const redrawn = delay(0).then(answered).then(() => delay(AFTER_ANSWER_MS));
  await Promise.all([delay(SECOND_TAP_MS), Promise.race([redrawn, delay(LONGEST_WAIT_MS)])]);
  if (lastTap !== tap) return;
  lastTap = null;
  document.body.classList.remove("pausing");
}

/** `guarded` selects the buttons that must not be tapped twice. */
export function ignoreSecondTaps(guarded = GUARDED) {
  const listener = (event) => {
    if (isRepeat(event)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.type === "click" && event.target.closest(guarded)) {
      pauseAfter(event);
    }
  };
  for (const type of ["pointerdown", "click"]) addEventListener(type, listener, { capture: true });
}
