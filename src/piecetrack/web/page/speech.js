// Says the table's commentary: by the browser's voice if that is on, and otherwise to a screen reader.
// The server words everything, and lists only what is still worth saying.

import { request } from "./api.js";
import { $, html, remembered } from "./dom.js";

const MOST_LOGGED = 8;
const IS_ON = "Speech is on.";
const NO_VOICE = "This browser has no voice that works. A screen reader is still told everything.";

/** The server's lines, and the id of the last that was begun. Null until a connection has given some. */
let lines = [];
let lastId = null;
let hasConnected = false;
/** What is being said: its `utterance`, its `text`, and its `id` if it is one of the lines. */
let speaking = null;
let isOn = false;
/** A browser that was just reloaded refuses to speak until the user has pressed something. */
let isBlocked = false;
let warn = null;

/** While a dialog is open the rest of the page is inert, and its log is not read. So each dialog has one too. */
export function tellScreenReader(text) {
  const log = [...document.querySelectorAll("dialog[open] > .spoken")].at(-1) ?? $("spoken");
  log.append(html("p", {}, text));
  while (log.children.length > MOST_LOGGED) log.firstChild.remove();
}

const hasVoice = () => isOn && !isBlocked;

function silence() {
  if (!speaking) return;
  speaking = null;
  speechSynthesis.cancel();
}

function speak({ id, text }) {
  // A voice that is not local would need the internet, and send the players' names there.
  const voices = speechSynthesis.getVoices().filter(({ localService, lang }) => localService && lang.startsWith("en"));
  const voice = voices.find((each) => each.default) ?? voices.find(({ lang }) => lang === navigator.language) ?? voices[0] ?? null;
  const utterance = Object.assign(new SpeechSynthesisUtterance(text), { voice, lang: voice?.lang ?? "en" });
  const mine = (speaking = { id, text, utterance }); // Chromium drops the events of one that nothing holds
  utterance.onend = utterance.onerror = ({ error }) => {
    if (speaking !== mine) return;
    speaking = null;
    if (error === "not-allowed") {
      isBlocked = true;
      warn("Press a key or tap the page, and it will speak again.");
    } else if (error && !["canceled", "interrupted"].includes(error)) {
      setOn(false);
      warn(NO_VOICE);
    }
    if (!hasVoice() && text !== IS_ON) tellScreenReader(text);
    catchUp();
  };
  speechSynthesis.speak(utterance);
}

function catchUp() {
  if (speaking?.id && !lines.some(({ id }) => id === speaking.id)) silence();
  for (const line of lines.filter(({ id }) => id > lastId)) {
    if (speaking) return;
    lastId = line.id;
    if (hasVoice()) speak(line);
    else tellScreenReader(line.text);
  }
}

/** Says something for this viewer alone, at once. A line that it interrupts is then said again. */
export function say(text) {
  if (!hasVoice()) return tellScreenReader(text);
  if (speaking?.id) lastId = speaking.id - 1;
  silence();
  speak({ text });
}

/** `what` is "position", "clock", or nothing for the last move and what is to be done now. */
export function ask(what = "") {
  request(`/api/spoken?what=${what}`).then(({ text }) => say(text), ({ message }) => say(message));
}

/** What came before a connection is not read out. After a break, the state of the game is said in its place. */
export function followSpeech({ speech, online }) {
  if (online === false && lastId !== null) {
    [lines, lastId] = [[], null];
    silence();
    if (hasVoice()) say("The table can't be reached.");
  }
  if (!speech) return;
  // News cuts an answer short, or the opponent's move would wait for a whole position to be read out.
  if (lastId !== null && !speaking?.id && speech.at(-1)?.id > Math.max(lastId, lines.at(-1)?.id ?? 0)) silence();
  lines = speech;
  if (lastId === null) {
    lastId = lines.at(-1)?.id ?? 0;
    if (hasConnected || isOn) ask();
    hasConnected = true;
  }
  catchUp();
}

function setOn(on) {
  [isOn, isBlocked] = [on, false];
  remembered("speak", on);
  $("speak").setAttribute("aria-pressed", on);
}

export function toggleSpeech() {
  if (!window.speechSynthesis) return warn(NO_VOICE);
  setOn(!isOn);
  silence();
  // Safari lets a page speak only if it first does so within a tap.
  say(isOn ? IS_ON : "Speech is off.");
  speaking?.utterance.addEventListener("end", () => speaking || ask());
  catchUp();
}

/** `showWarning(text)` puts a message on the screen. */
export function startSpeech(showWarning) {
  warn = showWarning;
  for (const dialog of document.querySelectorAll("dialog")) {
    const log = dialog.appendChild(html("div", { class: "unseen spoken", role: "log" }));
    dialog.addEventListener("close", () => log.replaceChildren());
  }
  setOn(Boolean(window.speechSynthesis) && remembered("speak") === "true");
  for (const type of ["keyup", "click"]) {
    addEventListener(type, () => {
      if (!isBlocked) return;
      isBlocked = false;
      ask();
    });
  }
}
