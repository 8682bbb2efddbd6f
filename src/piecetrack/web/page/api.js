// The connection to the table.

import { remembered } from "./dom.js";

const LONGEST_RETRY_MS = 3000;

let secret = remembered("secret");
let queue = Promise.resolve();

/** Stores the secret, and removes it from the address bar, which may be on a projector. */
function takeSecret() {
  const given = new URLSearchParams(location.hash.slice(1)).get("secret");
  if (given) {
    secret = remembered("secret", given);
    history.replaceState(null, "", location.pathname);
  }
}

export async function request(path, body) {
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

/** Calls `onUpdate` with each part of the state that changes, and with `online` and `commands`. */
export function connect(onUpdate) {
  let delay = 200;
  const checkAccess = () => request("/api/access").then(onUpdate, () => {});
  const open = () => {
    const socket = new WebSocket(`${location.protocol.replace("http", "ws")}//${location.host}/api/live`);
    socket.onopen = () => {
      delay = 200;
      checkAccess();
    };
    socket.onmessage = (message) => onUpdate({ ...JSON.parse(message.data), online: true });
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
