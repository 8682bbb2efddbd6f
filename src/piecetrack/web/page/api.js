// The connection to the table.

import { remembered } from "./dom.js";

const LONGEST_RETRY_MS = 3000;

/** In a hall, a board's page and routes are under its name. */
export const BASE = /^\/boards\/[^/]+/.exec(location.pathname)?.[0] ?? "";

let accepted = null; // for a browser whose storage is switched off
let offered = null;
let queue = Promise.resolve();

const storedSecret = () => remembered("secret") ?? accepted;

/** Removes a link's secret from the address bar, which may be on a projector. It is stored only once it has worked. */
function takeSecret() {
  const given = new URLSearchParams(location.hash.slice(1)).get("secret");
  if (given) {
    offered = encodeURIComponent(given); // a header can't hold every character
    history.replaceState(null, "", location.pathname);
  }
}

export async function request(path, body, secret = storedSecret()) {
  const headers = secret ? { Authorization: `Bearer ${secret}` } : {};
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  let response;
  try {
    response = await fetch(BASE + path, { ...options, headers: { ...headers, "Content-Type": "application/json" } });
  } catch {
    throw new Error("The table can't be reached.");
  }
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Commands go one at a time, since a lift must arrive before its drop. */
export function command(name, given = {}, path = "/api/command") {
  const done = queue.then(() => request(path, { command: name, ...given }));
  queue = done.catch(() => {});
  return done;
}

/** Resolves once every command given so far has been answered. */
export const answered = () => queue;

async function access() {
  const works = async (secret) => (await request("/api/access", null, secret)).commands;
  const { commands, delay } = await request("/api/access");
  if (!offered) return { commands, delayed: Boolean(delay) };
  const secret = offered;
  const right = await works(secret);
  offered = null;
  if (right && !commands) accepted = remembered("secret", secret);
  return { commands: commands || right, wrongSecret: !right, delayed: Boolean(delay) && !right };
}

/** For a page that does not `connect`: whether its link's secret, or the stored one, allows commands. */
export async function mayCommand() {
  takeSecret();
  return (await access()).commands;
}

/** A link can't carry the secret, without which a hall's delay would hold the file back. */
export async function downloadWithSecret(event) {
  const link = event.target.closest("a[download]");
  if (!link || !storedSecret()) return;
  event.preventDefault();
  const response = await fetch(link.href, { headers: { Authorization: `Bearer ${storedSecret()}` } });
  if (!response.ok) return;
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: link.download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A part with an increment applied. Items that did not change stay the same objects, so they are not drawn again. */
function incremented(part, { values, lists }) {
  const patched = Object.entries(lists).map(([key, { length, items }]) => [key, Object.assign(part[key].slice(0, length), items)]);
  return { ...part, ...values, ...Object.fromEntries(patched) };
}

/** Calls `onUpdate` with each part of the state that changes, and with `online`, `commands` and `wrongSecret`. */
export function connect(onUpdate) {
  let delay = 200;
  const checkAccess = () => access().then(onUpdate, () => {});
  const open = async () => {
    // A hall with a delay shows this page only to the arbiter. Others get the board as the wall has it.
    if (BASE && (await access().catch(() => ({}))).delayed) return location.replace(`/?board=${BASE.split("/")[2]}`);
    const secret = BASE && storedSecret() ? `&secret=${storedSecret()}` : "";
    const socket = new WebSocket(`${location.protocol.replace("http", "ws")}//${location.host}${BASE}/api/live?increments=1${secret}`);
    const received = {};
    socket.onopen = () => {
      delay = 200;
      checkAccess();
    };
    socket.onmessage = (message) => {
      const { increments = {}, ...parts } = JSON.parse(message.data);
      for (const [name, increment] of Object.entries(increments)) parts[name] = incremented(received[name], increment);
      Object.assign(received, parts);
      onUpdate({ ...parts, online: true });
    };
    socket.onclose = () => {
      onUpdate({ online: false });
      setTimeout(open, delay);
      delay = Math.min(2 * delay, LONGEST_RETRY_MS);
    };
  };
  addEventListener("hashchange", () => {
    takeSecret();
    checkAccess();
  });
  if (BASE) addEventListener("click", downloadWithSecret);
  takeSecret();
  open();
}
