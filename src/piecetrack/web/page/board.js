// Draws a board from data. It keeps one element for each piece, so that moves animate.

import { drawCells, drawPicture, lamp, outline } from "./cells.js";
import { fill, svg } from "./dom.js";
import { shapes, shortName, sideOf, stacksOf } from "./figures.js";
import { Geometry } from "./geometry.js";
import { Zoom } from "./zoom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** What a screen reader is told in place of each colour. */
const MARKS = { last: "last move", threatened: "in check", destinations: "possible move", asked: "asked for", wrong: "differs from the game" };
const LAYERS = ["cells", "marks", "pieces", "numbers", "over", "lamps"];

export class Board {
  /** `choose(cell, figure)` is called for a click or Enter. Either may be null. Unless `bare`, the root's parent is its frame. */
  constructor(root, { bare = false, choose }) {
    Object.assign(this, { root, bare, choose, pieces: new Map(), figures: [], standing: new Map(), marked: [], grabbed: null });
    this.layers = Object.fromEntries(LAYERS.map((name) => [name, svg("g", { class: name, "aria-hidden": ["cells", "pieces"].includes(name) ? null : "true" })]));
    this.zoom = bare ? null : new Zoom(root);
    root.replaceChildren(...Object.values(this.layers));
    root.addEventListener("keydown", (event) => this.#key(event));
    // After a click the arrow keys go on stepping through the game. Only Tab hands them to the board.
    root.addEventListener("pointerdown", () => (this.clicked = true));
    root.addEventListener("focusout", (event) => root.contains(event.relatedTarget) || (this.clicked = false));
    root.addEventListener("click", (event) => choose(...this.under(event), event));
  }

  draw(picture) {
    const { plan, folded, flipped, figures } = picture;
    let stale = [...this.standing.keys(), ...this.marked];
    if (plan !== this.geometry?.plan || this.shape !== `${folded} ${flipped}`) {
      this.shape = `${folded} ${flipped}`;
      this.geometry = new Geometry(plan, { folded, flipped, bare: this.bare });
      this.#drawCells();
      stale = [...this.cells.keys()];
    }
    this.figures = figures;
    this.standing = stacksOf(figures);
    this.sides = picture.sides;
    this.pieceStyle = { sides: this.sides, chess: picture.chess };
    this.#drawMarks(picture);
    this.#drawPieces(picture);
    this.#drawOver(picture);
    this.#drawLamps(picture);
    if (!this.bare) this.#nameCells(picture, stale);
    const busy = [picture.asked, picture.wrong, picture.last?.toReversed()].flat().find(Boolean);
    this.zoom?.follow(this.geometry.cells.get(busy));
  }

  /** Hands the arrow keys to the board, at the square where they left it. */
  focus() {
    this.clicked = false;
    this.layers.cells.querySelector('[tabindex="0"]')?.focus();
  }

  #nameCells(picture, stale) {
    const { numbers, letters, style } = picture.plan;
    this.marked = Object.keys(MARKS).flatMap((mark) => picture[mark] ?? []);
    for (const cell of new Set([...stale, ...this.standing.keys(), ...this.marked])) {
      const point = style === "lined" && /^[a-z]\d+$/.test(cell) && letters && letters[cell.charCodeAt(0) - 97] + cell.slice(1);
      const pieces = this.standing.get(cell)?.map((figure) => figure.label) ?? ["empty"];
      const marks = Object.keys(MARKS).filter((mark) => picture[mark]?.includes(cell));
      this.cells.get(cell)?.setAttribute("aria-label", [numbers?.[cell] ?? (point || cell), ...pieces, ...marks.map((mark) => MARKS[mark])].join(", "));
    }
  }

  /** The last piece to come to a cell. */
  figureOn(cell) {
    return this.standing.get(cell)?.at(-1) ?? null;
  }

  point(event) {
    return new DOMPoint(event.clientX, event.clientY).matrixTransform(this.root.getScreenCTM().inverse());
  }

  /** The cell and the piece that an event happened on. A screen reader's click has no coordinates. */
  under(event) {
    const { cell, key } = event.target.closest("[data-cell], [data-key]")?.dataset ?? {};
    const figure = key ? this.figures.find((each) => each.key === key) : this.#nearestOn(cell, event);
    return [cell ?? figure?.cell ?? (figure?.held ? figure.left : null) ?? null, figure];
  }

  /** Of several pieces on a cell, a tap between them means the nearest. */
  #nearestOn(cell, event) {
    const stack = this.standing.get(cell) ?? [];
    if (stack.length < 2 || !event.clientX) return this.figureOn(cell);
    const { x, y } = this.point(event);
    const away = (figure) => Math.hypot(this.spots.get(figure.key).x - x, this.spots.get(figure.key).y - y);
    return stack.toSorted((one, other) => away(one) - away(other))[0];
  }

  /** Has a piece follow the pointer, or with no point go back to where the server has it. */
  carry(key, point) {
    const element = this.pieces.get(key);
    this.grabbed = point ? key : null;
    element?.classList.toggle("dragged", Boolean(point));
    if (element && point) this.#place(element, { x: point.x, y: point.y, size: 1.1 });
  }

  #place(element, { x, y, size }) {
    element.style.transform = `translate(${x}px, ${y}px) scale(${size})`;
  }

  #key(event) {
    const { cell } = event.target.dataset;
    if (cell && event.key in ARROWS && !this.clicked) {
      const element = this.cells.get(this.geometry.beside(cell, ...ARROWS[event.key]));
      this.layers.cells.querySelector('[tabindex="0"]').setAttribute("tabindex", -1);
      element.setAttribute("tabindex", 0);
      element.focus();
    } else if (event.key === "Enter" || event.key === " ") {
      this.choose(...this.under(event), event);
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  #drawCells() {
    const { elements, under, over } = drawCells(this.geometry, this.bare);
    this.cells = elements;
    this.lamps = new Map();
    this.root.setAttribute("viewBox", this.geometry.viewBox);
    this.root.dataset.style = this.geometry.plan.style;
    this.layers.cells.replaceChildren(...drawPicture(this.geometry), ...elements.values(), svg("g", { "aria-hidden": "true" }, ...under));
    this.layers.numbers.replaceChildren(svg("g", { "aria-hidden": "true" }, ...over));
    this.layers.lamps.replaceChildren();
    this.zoom?.reset(this.geometry);
    this.drawing = (this.drawing ?? 0) + 1;
  }

  #each(names, draw) {
    return (names ?? []).filter((name) => this.geometry.cells.has(name)).map((name) => draw(this.geometry.cells.get(name)));
  }

  #drawMarks({ last, threatened, destinations, wrong, asked, lifted }) {
    const taken = (destinations ?? []).filter((name) => this.figureOn(name));
    fill(this.layers.marks, [this.drawing, last, threatened, destinations, taken, wrong, asked, lifted], () => [
      ...this.#each(this.geometry.plan.style === "lined" ? [] : [...new Set(last)], (cell) => outline(cell, { class: "last" })),
      ...this.#each(lifted, (cell) => outline(cell, { class: "lifted" })),
      ...this.#each(threatened, ({ x, y }) => svg("circle", { class: "check", cx: x, cy: y, r: 0.44 })),
      ...this.#each(wrong, (cell) => outline(cell, { class: "wrong" }, 0.92)),
      ...this.#each(asked, (cell) => outline(cell, { class: "asked" }, 0.92)),
      ...this.#each(destinations, ({ name, x, y }) =>
        svg("circle", { class: taken.includes(name) ? "capture" : "destination", cx: x, cy: y, r: taken.includes(name) ? 0.45 : 0.14 }),
      ),
    ]);
  }

  #drawPieces({ figures, named, chosen }) {
    const { cells } = this.geometry;
    const off = figures.filter((figure) => !cells.has(figure.cell) && !figure.point && !(figure.held && (figure.left || this.pieces.has(figure.key))));
    off.sort((one, other) => one.label.localeCompare(other.label));
    const shown = figures.filter((figure) => !this.bare || cells.has(figure.cell));
    // A lifted piece keeps its place, so that the others on its cell don't shift under the finger.
    const stacks = stacksOf(shown, (figure) => figure.cell ?? (figure.held ? figure.left : null));
    const isNear = (figure) => this.sides.findIndex((side) => side.toLowerCase() === sideOf(figure).toLowerCase()) < this.sides.length / 2 && sideOf(figure) !== "unknown";
    const trays = new Map([true, false].map((near) => [near, off.filter((figure) => isNear(figure) === near)]));
    this.spots = new Map();
    const keys = new Set(shown.map((figure) => figure.key));
    for (const [key, element] of this.pieces) {
      if (!keys.has(key)) {
        element.remove();
        this.pieces.delete(key);
      }
    }
    for (const figure of shown) {
      if (!this.pieces.has(figure.key)) {
        this.pieces.set(figure.key, this.layers.pieces.appendChild(svg("g", { class: "piece", "data-key": figure.key })));
      }
      const element = this.pieces.get(figure.key);
      const tag = named && figure.name && sideOf(figure) !== "unknown" ? shortName(figure.name) : "";
      fill(element, [figure.label, tag, this.pieceStyle], () => [
        outline({ x: 0, y: 0, size: 0.96 }, { class: "backing", rx: 0.14 }),
        svg("g", { class: "body" }, ...shapes(figure, this.pieceStyle)),
        ...(tag ? [svg("text", { class: "tag", y: 0.34, "font-size": Math.min(0.28, 1.7 / tag.length) }, tag)] : []),
      ]);
      element.classList.toggle("held", Boolean(figure.held));
      element.classList.toggle("chosen", Boolean(chosen) && figure.name === chosen);
      element.dataset.label = figure.label;
      element.dataset.at = figure.cell ?? (figure.point ? "between" : "");
      element.classList.toggle("pulled", Boolean(figure.point));
      const beside = off.includes(figure);
      const at = figure.cell ?? figure.left;
      const stack = stacks.get(at) ?? [figure];
      const where = beside ? "off the board" : stack.length > 1 && !this.bare && `on ${at}`;
      const access = where ? { role: "button", tabindex: 0, "aria-label": `${figure.label}, ${where}` } : { "aria-hidden": "true" };
      if (cells.has(at)) this.spots.set(figure.key, this.geometry.onCell(at, stack.indexOf(figure), stack.length));
      for (const name of ["role", "tabindex", "aria-label", "aria-hidden"]) {
        if (name in access) element.setAttribute(name, access[name]);
        else element.removeAttribute(name);
      }
      if (figure.key === this.grabbed) continue;
      if (figure.point) {
        this.#place(element, this.geometry.dragged(figure.point));
      } else if (beside) {
        const row = trays.get(isNear(figure));
        this.#place(element, this.geometry.inTray(isNear(figure), row.indexOf(figure), row.length));
      } else if (cells.has(at)) {
        this.#place(element, this.spots.get(figure.key));
      }
    }
  }

  #drawOver({ last, arrows, ghosts, journey, faults }) {
    const played = this.geometry.plan.style === "lined" ? (last ?? []).filter((cell) => this.figureOn(cell)) : [];
    fill(this.layers.over, [this.drawing, played, arrows, ghosts, journey, faults], () => [
      ...this.#each(played, ({ x, y }) => svg("circle", { class: "played", cx: x, cy: y, r: 0.13 })),
      ...(ghosts ?? []).flatMap((figure) =>
        this.#each([figure.cell], ({ name }) => {
          const { x, y, size } = this.geometry.onCell(name, 0, 1);
          return svg("g", { class: "ghost", transform: `translate(${x} ${y}) scale(${size})` }, ...shapes(figure, this.pieceStyle));
        }),
      ),
      ...(arrows ?? []).flatMap((ends) => this.#arrow(ends, "instruction")),
      ...this.#journey(journey ?? []),
      ...this.#each(Object.keys(faults ?? {}), (cell) => this.#fault(cell, faults[cell.name])),
    ]);
  }

  #arrow(ends, kind) {
    const [from, to] = this.#each(ends, (cell) => cell);
    if (!to || from === to) return [];
    const length = Math.hypot(to.x - from.x, to.y - from.y) - 0.15;
    const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
    const [half, head] = kind === "instruction" ? [0.08, 0.38] : [0.04, 0.24];
    const neck = length - head;
    const d = `M0.2 ${-half}H${neck}V${-head * 0.65}L${length} 0L${neck} ${head * 0.65}V${half}H0.2Z`;
    return [svg("path", { class: `arrow ${kind}`, d, transform: `translate(${from.x} ${from.y}) rotate(${degrees})` })];
  }

  #journey(stops) {
    const legs = stops.slice(1).flatMap((stop, n) => this.#arrow([stops[n], stop], "journey"));
    const markers = stops.flatMap((stop, n) =>
      this.#each(n === stops.lastIndexOf(stop) ? [stop] : [], ({ x, y }) =>
        svg("g", { class: "stop", transform: `translate(${x - 0.3} ${y - 0.3})` }, svg("circle", { r: 0.16 }), svg("text", { "font-size": 0.2 }, `${n}`)),
      ),
    );
    return [...legs, ...markers];
  }

  /** Only the lamps that change are drawn again, since a board may have thousands. */
  #drawLamps({ sensed, readsTags }) {
    if (!sensed) {
      this.lamps.clear();
      this.layers.lamps.replaceChildren();
      return;
    }
    for (const cell of this.geometry.cells.values()) {
      const old = this.lamps.get(cell.name);
      const state = Object.hasOwn(sensed, cell.name) && sensed[cell.name];
      if (old?.state === state) continue;
      old?.element.remove();
      this.lamps.set(cell.name, { state, element: this.layers.lamps.appendChild(lamp(cell, state, readsTags)) });
    }
  }

  #fault(cell, kind) {
    const text = svg("text", { x: cell.x, y: cell.y + 0.33 * cell.size, "font-size": 0.2 * cell.size }, kind);
    return svg("g", { class: "fault" }, outline(cell, {}, 0.9), text);
  }
}
