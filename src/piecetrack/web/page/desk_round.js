// The round: its pairings, its clocks and its exports.

import { downloadWithSecret, request } from "./api.js";
import { onSubmit, quiet } from "./desk_dom.js";
import { showKey } from "./desk_game.js";
import { $, fill, html, setText, setTextOrHide } from "./dom.js";

const PREVIEW_AFTER_MS = 250;
const LARGEST_FILE = 700_000;
const form = $("import-form");
const refusal = form.querySelector(".refusal");
let previewed = null;
let previews = 0;

export function drawRound(desk) {
  const { round, rounds, games, byes, time_control } = desk.state;
  const own = [...games.values()].filter((game) => game.round === round);
  const unfinished = own.filter((game) => game.result === "*" && !game.forfeit).length;
  const next = rounds.find((each) => each > (round ?? 0));
  setText($("round-heading"), round ? `Round ${round}` : "No round has started");
  const summary = `${own.length - unfinished} of ${own.length} games have a result.${byes.length ? ` Byes: ${byes.join("; ")}.` : ""}`;
  setText($("round-summary"), round ? summary : "Games are recorded all the same, but with no names.");
  setTextOrHide($("next-round"), next && `Start round ${next}`);
  const question = `Round ${round} still has games with no result, which go on. Start round ${next}?`;
  $("next-round").onclick = () => (!round || !unfinished || confirm(question)) && desk.send("start_round", { round: next });
  setText($("control"), time_control ? `This round: ${time_control}.` : "");
  const exportButton = (number) => {
    const href = `/api/desk/round.pgn${number ? `?round=${number}` : ""}`;
    return html("a", { class: "button", href, download: `round-${number ?? "games"}.pgn` }, number ? `Export round ${number}` : "Export the games");
  };
  fill($("exports"), [round, rounds], () => (round ? rounds.filter((each) => each <= round) : [null]).map(exportButton));
}

function drawPreview(answer) {
  previewed = answer;
  for (const name of ["later", "start"]) form.elements[name].disabled = !answer;
  const row = ({ number, white, black, forfeit }) =>
    html("li", {}, quiet(String(number ?? "bye")), html("span", {}, [white, black].filter(Boolean).join(" – ") + (forfeit ? ` (forfeit, ${forfeit})` : "")));
  const parts = (answer?.rounds ?? []).flatMap(({ round, pairings, exists, warnings }) => [
    html("h3", {}, `Round ${round}${exists ? ", which has pairings already" : ""}`),
    ...warnings.map((text) => html("p", { class: "warning" }, text)),
    html("ol", {}, ...pairings.map(row)),
  ]);
  $("preview").replaceChildren(...parts);
}

/** The server finds out a file's encoding, so a file is sent as bytes. */
async function source() {
  const { file, text, round } = form.elements;
  const [chosen] = file.files;
  const given = { round: round.value ? Number(round.value) : null };
  if (!chosen) return text.value.trim() ? { ...given, text: text.value } : null;
  if (chosen.size > LARGEST_FILE) throw new Error("That file is too large for the desk. Give it to piecetrack with --pairings.");
  const bytes = new Uint8Array(await chosen.arrayBuffer());
  return { ...given, base64: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")) };
}

async function preview(event) {
  if (event.target.name === "text") form.elements.file.value = "";
  const turn = ++previews;
  for (const name of ["later", "start"]) form.elements[name].disabled = true;
  await new Promise((resolve) => setTimeout(resolve, PREVIEW_AFTER_MS));
  if (turn !== previews) return;
  const outcome = await source().then((given) => given && request("/api/desk/preview", given)).catch((error) => error);
  if (turn !== previews) return;
  setText(refusal, outcome instanceof Error ? outcome.message : "");
  drawPreview(outcome instanceof Error ? null : outcome);
}

export function setUpRound(desk) {
  $("open-import").onclick = () => $("import-dialog").showModal();
  $("exports").onclick = (event) => downloadWithSecret(event).catch(() => desk.refuse({ message: "The hall can't be reached." }));
  form.addEventListener("input", preview);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!previewed) return;
    const { text, round } = previewed;
    if (!(await desk.send("import_pairings", { text, round, start: event.submitter?.name === "start" }))) return;
    form.reset();
    drawPreview(null);
    $("import-dialog").close();
  });
  onSubmit($("control-form"), ({ control }) => desk.send("set_time_control", { time_control: control.value.trim().toLowerCase() === "off" ? "" : control.value }));
  onSubmit($("key-form"), ({ board }) => showKey($("any-key"), board.value.trim()).then(() => ($("any-key").hidden = false), desk.refuse));
  $("pause-all").onclick = () => confirm("Pause the clock of every game?") && desk.send("pause_all", { paused: true });
  $("resume-all").onclick = () => desk.send("pause_all", { paused: false });
}
