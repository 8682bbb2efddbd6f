// Draws a board from data. It keeps one element for each piece, so that moves animate.

import { fill, svg } from "./dom.js";
import { shapes, shortName, sideOf } from "./figures.js";
import { Geometry } from "./geometry.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
/** A draughts square's number is drawn over its piece, so it has an outline. */
const NUMBER = { "font-size": 0.26, stroke: "#4a3320", "stroke-width": 0.06, "paint-order": "stroke", "pointer-events": "none" };

const box = ({ x, y, size }, attributes, share = 1) =>
  svg("rect", { x: x - (size * share) / 2, y: y - (size * share) / 2, width: size * share, height: size * share, ...attributes });

export class Board {
  /** `choose(cell, figure)` is called for a click or Enter. Either may be null. */
  constructor(root, { bare = false, choose }) {
    Object.assign(this, { root, bare, choose, pieces: new Map(), figures: [], standing: new Map(), grabbed: null });
    this.layers = Object.fromEntries(["cells", "marks", "pieces", "numbers", "over"].map((name) => [name, svg("g", { class: name })]));
    root.replaceChildren(...Object.values(this.layers));
    root.addEventListener("keydown", (event) => this.#key(event));
    // After a click the arrow keys go on stepping through the game. Only Tab hands them to the board.
    root.addEventListener("pointerdown", () => (this.clicked = true));
    root.addEventListener("focusout", (event) => root.contains(event.relatedTarget) || (this.clicked = false));
    root.addEventListener("click", (event) => choose(...this.under(event), event));
  }

  draw(picture) {
    const { plan, folded, flipped, figures } = picture;
    if (plan !== this.geometry?.plan || this.shape !== `${folded} ${flipped}`) {
      this.shape = `${folded} ${flipped}`;
      this.geometry = new Geometry(plan, { folded, flipped, bare: this.bare });
      this.#drawCells();
    }
    this.figures = figures;
    this.standing = new Map(figures.filter((figure) => figure.cell).map((figure) => [figure.cell, figure]));
    this.sides = picture.sides ?? [...new Set(figures.map(sideOf))].filter((side) => side !== "unknown");
    this.pieceStyle = { sides: this.sides, chess: picture.chess };
    this.#drawMarks(picture);
    this.#drawPieces(picture);
    this.#drawOver(picture);
    for (const element of this.bare ? [] : this.layers.cells.querySelectorAll("[data-cell]")) {
      const { cell } = element.dataset;
      element.setAttribute("aria-label", `${plan.numbers?.[cell] ?? cell}, ${this.figureOn(cell)?.label ?? "empty"}`);
    }
  }

  figureOn(cell) {
    return this.standing.get(cell) ?? null;
  }

  point(event) {
    return new DOMPoint(event.clientX, event.clientY).matrixTransform(this.root.getScreenCTM().inverse());
  }

  /** The cell and the piece that an event happened on. A screen reader's click has no coordinates. */
  under(event) {
    const { cell, key } = event.target.closest("[data-cell], [data-key]")?.dataset ?? {};
    const figure = key ? this.figures.find((each) => each.key === key) : this.figureOn(cell);
    return [cell ?? figure?.cell ?? (figure?.held ? figure.left : null) ?? null, figure];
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
      const next = this.geometry.beside(cell, ...ARROWS[event.key]);
      const element = [...this.layers.cells.children].find((each) => each.dataset.cell === next);
      event.target.setAttribute("tabindex", -1);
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
    const { cells, plan, viewBox } = this.geometry;
    const boxes = [];
    const texts = [];
    const numbers = [];
    for (const cell of cells.values()) {
      const shade = plan.style !== "chequered" ? plan.style : cell.dark ? "dark" : "light";
      const access = this.bare ? {} : { role: "button", tabindex: boxes.length ? -1 : 0 };
      if (cell.role !== "square") {
        boxes.push(box(cell, { class: cell.role, rx: cell.size / (cell.role === "pad" ? 2 : 8), "data-cell": cell.name, ...access }, 0.94));
        const name = shortName(cell.name);
        const size = cell.size * Math.min(0.36, 1.3 / name.length);
        texts.push(svg("text", { class: "slot-name", x: cell.x, y: cell.y, "font-size": size, "data-side": cell.name.split(":")[0] }, name));
        continue;
      }
      boxes.push(box(cell, { class: `square ${shade}`, "data-cell": cell.name, ...access }));
      if (this.geometry.margin) {
        const outside = { class: "coordinate outside", "font-size": 0.42 * Math.min(1, plan.rows / 13) };
        if (cell.y === plan.rows - 1) texts.push(svg("text", { ...outside, x: cell.x, y: cell.y + 0.8 }, plan.letters[cell.name.charCodeAt(0) - 97]));
        if (cell.x === plan.columns - 1) texts.push(svg("text", { ...outside, x: cell.x + 0.85, y: cell.y }, cell.name.slice(1)));
        continue;
      }
      if (plan.numbers) {
        const corner = { class: "coordinate on-dark", ...NUMBER, x: cell.x - 0.49, y: cell.y - 0.29 };
        if (cell.name in plan.numbers) numbers.push(svg("text", corner, plan.numbers[cell.name]));
        continue;
      }
      const size = Math.max(0.17, plan.rows / 60);
      const edge = { class: `coordinate on-${shade}`, "font-size": size };
      if (cell.y === plan.rows - 1) texts.push(svg("text", { ...edge, x: cell.x - 0.47, y: cell.y + 0.46 }, cell.name[0]));
      if (cell.x === plan.columns - 1) {
        texts.push(svg("text", { ...edge, x: cell.x + 0.46, y: cell.y - 0.48 + size, "text-anchor": "end" }, cell.name.slice(1)));
      }
    }
    this.root.setAttribute("viewBox", viewBox);
    const lines = plan.lines.map((ends) => {
      const [one, other] = ends.map((name) => cells.get(name));
      return svg("line", { class: "ruled", x1: one.x, y1: one.y, x2: other.x, y2: other.y });
    });
    this.layers.cells.replaceChildren(...boxes, svg("g", { "aria-hidden": "true" }, ...lines, ...(this.bare ? [] : texts)));
    this.layers.numbers.replaceChildren(svg("g", { "aria-hidden": "true" }, ...(this.bare ? [] : numbers)));
  }

  #each(names, draw) {
    return (names ?? []).filter((name) => this.geometry.cells.has(name)).map((name) => draw(this.geometry.cells.get(name)));
  }

  #drawMarks({ last, threatened, destinations, wrong, asked, lifted }) {
    const taken = (destinations ?? []).filter((name) => this.figureOn(name));
    fill(this.layers.marks, [this.geometry.viewBox, this.shape, last, threatened, destinations, taken, wrong, asked, lifted], () => [
      ...this.#each(this.geometry.plan.style === "lined" ? [] : [...new Set(last)], (cell) => box(cell, { class: "last" })),
      ...this.#each(lifted, (cell) => box(cell, { class: "lifted" })),
      ...this.#each(threatened, ({ x, y }) => svg("circle", { class: "check", cx: x, cy: y, r: 0.44 })),
      ...this.#each(wrong, (cell) => box(cell, { class: "wrong" }, 0.92)),
      ...this.#each(asked, (cell) => box(cell, { class: "asked" }, 0.92)),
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
        box({ x: 0, y: 0, size: 0.96 }, { class: "backing", rx: 0.14 }),
        svg("g", { class: "body" }, ...shapes(figure, this.pieceStyle)),
        ...(tag ? [svg("text", { class: "tag", y: 0.34, "font-size": Math.min(0.28, 1.7 / tag.length) }, tag)] : []),
      ]);
      element.classList.toggle("held", Boolean(figure.held));
      element.classList.toggle("chosen", Boolean(chosen) && figure.name === chosen);
      element.dataset.at = figure.cell ?? (figure.point ? "between" : "");
      element.classList.toggle("pulled", Boolean(figure.point));
      const beside = off.includes(figure);
      const access = beside ? { role: "button", tabindex: 0, "aria-label": `${figure.label}, off the board` } : { "aria-hidden": "true" };
      for (const name of ["role", "tabindex", "aria-label", "aria-hidden"]) {
        if (name in access) element.setAttribute(name, access[name]);
        else element.removeAttribute(name);
      }
      if (figure.key === this.grabbed) continue;
      if (figure.point) {
        this.#place(element, this.geometry.dragged(figure.point));
      } else if (beside) {
        const first = sideOf(figure) === this.sides[0];
        const row = off.filter((other) => (sideOf(other) === this.sides[0]) === first);
        this.#place(element, this.geometry.inTray(first, row.indexOf(figure), row.length));
      } else if (cells.has(figure.cell ?? figure.left)) {
        this.#place(element, cells.get(figure.cell ?? figure.left));
      }
    }
  }

  #drawOver({ last, arrows, ghosts, journey, sensed, faults }) {
    const played = this.geometry.plan.style === "lined" ? (last ?? []).filter((cell) => this.figureOn(cell)) : [];
    fill(this.layers.over, [this.geometry.viewBox, this.shape, played, arrows, ghosts, journey, sensed, faults], () => [
      ...this.#each(played, ({ x, y }) => svg("circle", { class: "played", cx: x, cy: y, r: 0.13 })),
      ...(ghosts ?? []).flatMap((figure) =>
        this.#each([figure.cell], ({ x, y, size }) =>
          svg("g", { class: "ghost", transform: `translate(${x} ${y}) scale(${size})` }, ...shapes(figure, this.pieceStyle)),
        ),
      ),
      ...(arrows ?? []).flatMap((ends) => this.#arrow(ends, "instruction")),
      ...this.#journey(journey ?? []),
      ...this.#each(sensed && [...this.geometry.cells.keys()], (cell) => this.#lamp(cell, sensed[cell.name])),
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

  #lamp({ name, x, y, size }, state) {
    const place = `translate(${x - 0.33 * size} ${y - 0.33 * size}) scale(${size})`;
    const letter = state && state !== "1" && svg("text", { "font-size": 0.2 }, state);
    return svg("g", { class: state ? "lamp on" : "lamp", transform: place, "data-lamp": name }, svg("circle", { r: state ? 0.13 : 0.07 }), letter || null);
  }

  #fault(cell, kind) {
    const text = svg("text", { x: cell.x, y: cell.y + 0.33 * cell.size, "font-size": 0.2 * cell.size }, kind);
    return svg("g", { class: "fault" }, box(cell, {}, 0.9), text);
  }
}
