// Magnifies a board whose cells are too small to tap. Its frame then scrolls.

import { html, setText } from "./dom.js";

/** For each style of board: it may be magnified if a cell has fewer pixels than this. Named cells may be shared. */
const SMALL_PIXELS = { named: 48, plain: 22 };
const LARGE_PIXELS = 80;
const LARGEST_STEP = 4;

export class Zoom {
  constructor(root) {
    this.root = root;
    this.frame = root.parentElement;
    this.factor = 1;
    this.button = html("button", { type: "button", class: "zoom repeatable", hidden: "", onclick: () => this.#next() }, "Zoom in");
    this.frame.after(this.button);
    new ResizeObserver(() => this.#offer()).observe(root);
  }

  /** Starts again for another board. One with rules is never magnified. */
  reset(geometry) {
    this.geometry = geometry;
    this.frame.style.setProperty("--aspect", geometry.aspect);
    this.#set(1);
  }

  /** The cell where something happens. It is scrolled into view when it changes. */
  follow(cell) {
    if (cell?.name === this.followed?.name) return;
    this.followed = cell;
    if (!cell || this.factor === 1) return;
    const { x, y } = this.#onScreen(cell);
    const { left, right, top, bottom } = this.frame.getBoundingClientRect();
    if (x < left || x > right || y < top || y > bottom) this.#centre(cell);
  }

  get #cellPixels() {
    return this.root.getScreenCTM()?.a ?? 0;
  }

  #next() {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    const middle = new DOMPoint(left + width / 2, top + height / 2).matrixTransform(this.root.getScreenCTM().inverse());
    const centre = this.factor === 1 ? (this.followed ?? middle) : middle;
    this.#set(this.#isLargest ? 1 : this.factor * Math.min(LARGEST_STEP, LARGE_PIXELS / this.#cellPixels));
    this.#centre(centre);
  }

  get #isLargest() {
    return this.factor > 1 && this.#cellPixels >= 0.75 * LARGE_PIXELS;
  }

  #set(factor) {
    this.factor = factor;
    this.frame.style.setProperty("--zoom", factor);
    this.frame.classList.toggle("zoomed", factor > 1);
    this.#offer();
  }

  #offer() {
    this.button.hidden = this.factor === 1 && this.#cellPixels >= (SMALL_PIXELS[this.geometry?.plan.style] ?? 0);
    setText(this.button, this.#isLargest ? "Whole board" : "Zoom in");
  }

  #onScreen({ x, y }) {
    return new DOMPoint(x, y).matrixTransform(this.root.getScreenCTM());
  }

  #centre(point) {
    const { x, y } = this.#onScreen(point);
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    this.frame.scrollBy(x - left - width / 2, y - top - height / 2);
  }
}
