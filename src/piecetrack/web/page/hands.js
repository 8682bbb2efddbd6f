// Turns the pointer and the keyboard into hands on the virtual board.

const DRAG_PIXELS = 6;

export class Hands {
  /** `tool()` is "lift", "slide", "switch", or null when the pieces may not be touched.
      `entering()` is the kind of piece that a tap on an empty cell brings in, if any. */
  constructor(board, tool, entering, send) {
    Object.assign(this, { board, tool, entering, send, held: null, drag: null, handled: false });
    const { root } = board;
    root.addEventListener("pointerdown", (event) => this.#down(event));
    root.addEventListener("pointermove", (event) => this.#move(event));
    root.addEventListener("pointerup", (event) => this.#up(event));
    root.addEventListener("pointercancel", () => this.drag && this.#drop(this.drag.from));
    root.addEventListener("keydown", (event) => {
      if (this.held !== null && ["Delete", "Backspace", "Escape"].includes(event.key)) {
        this.#drop(event.key === "Escape" ? this.origin : null);
      }
    });
  }

  /** A click or Enter: it lifts a piece, and the next puts it down. Returns whether the event was used. */
  choose(cell, figure, event) {
    const handled = this.handled && event.type === "click";
    this.handled = false;
    if (!this.tool() || handled) return handled;
    if (this.tool() === "switch") {
      if (cell) this.send("virtual_switch", { cell });
    } else if (this.held !== null) {
      this.#drop(cell);
    } else if (figure) {
      this.#lift(figure);
    } else if (cell && this.entering()) {
      this.send("virtual_bring", { cell, label: this.entering() });
    }
    return true;
  }

  /** Take over a piece that was left in the air, as before a reload. */
  adopt() {
    const figure = this.board.figures.find((each) => each.held);
    if (figure && this.held === null) Object.assign(this, { held: figure.key, origin: figure.left });
  }

  forget() {
    this.board.carry(this.held, null);
    this.held = this.drag = null;
  }

  #lift(figure) {
    this.held = figure.key;
    this.origin = figure.cell;
    this.send("virtual_lift", { number: figure.number });
  }

  #drop(cell) {
    const key = this.held;
    const rests = this.board.geometry.cells.has(cell) && this.board.geometry.onCell(cell, 0, 1);
    this.board.carry(key, null);
    if (rests && this.drag) this.board.pieces.get(key).style.transform = `translate(${rests.x}px, ${rests.y}px) scale(${rests.size})`;
    this.held = this.drag = null;
    this.send("virtual_drop", { cell });
  }

  #down(event) {
    const [, figure] = this.board.under(event);
    this.handled = false;
    if (event.button || !figure || this.held !== null || !["lift", "slide"].includes(this.tool())) return;
    this.#lift(figure);
    this.drag = { x: event.clientX, y: event.clientY, from: figure.cell, over: figure.cell, moved: false };
    this.handled = true;
    this.board.root.setPointerCapture(event.pointerId);
  }

  #move(event) {
    const { drag, board } = this;
    if (!drag) return;
    drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > DRAG_PIXELS;
    if (!drag.moved) return;
    const point = board.point(event);
    const over = board.geometry.cellAt(point);
    board.carry(this.held, point);
    if (over !== drag.over && this.tool() === "slide") this.send("virtual_slide", { cell: over });
    drag.over = over;
  }

  #up(event) {
    if (this.drag?.moved) this.#drop(this.board.geometry.cellAt(this.board.point(event)));
    this.drag = null;
  }
}
