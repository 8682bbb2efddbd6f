// The connection to the table.

import { remembered } from "./dom.js";

const LONGEST_RETRY_MS = 3000;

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
    response = await fetch(path, { ...options, headers: { ...headers, "Content-Type": "application/json" } });
  } catch {
    throw new Error("The table can't be reached.");
  }
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Commands go one at a time, since a lift must arrive before its drop. */
export function command(name, given = {}) {
  const done = queue.then(() => request("/api/command", { command: name, ...given }));
  queue = done.catch(() => {});
  return done;
}

/** Resolves once every command given so far has been answered. */
export const answered = () => queue;

async function access() {
  const works = async (secret) => (await request("/api/access", null, secret)).commands;
  const commands = await works(storedSecret());
  if (!offered) return { commands };
  const secret = offered;
  const right = await works(secret);
  offered = null;
  if (right && !commands) accepted = remembered("secret", secret);
  return { commands: commands || right, wrongSecret: !right };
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
  const open = () => {
    const socket = new WebSocket(`${location.protocol.replace("http", "ws")}//${location.host}/api/live?increments=1`);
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
  takeSecret();
  open();
}
