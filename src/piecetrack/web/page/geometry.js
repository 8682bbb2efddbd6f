// Where things lie on the drawing, in squares. The plan comes from the server.

const TRAY = 0.5;
export const HEX_RADIUS = 1 / Math.sqrt(3);
const MOST_IN_A_RING = 6;

export class Geometry {
  /** A `bare` board has no storage and no trays. */
  constructor(plan, { folded, flipped, bare }) {
    this.plan = plan;
    this.flipped = flipped;
    this.folded = folded;
    this.cells = new Map();
    for (const cell of plan.cells.filter((each) => !bare || each.role === "square")) {
      const [x, y, size] = (folded && cell.folded) || cell.at;
      this.cells.set(cell.name, { ...cell, size, ...this.#drawnAt(x, y) });
    }
    const all = [...this.cells.values()];
    if (plan.picture) {
      const [one, other] = [plan.picture.slice(0, 2), plan.picture.slice(2)].map((corner) => this.#drawnAt(...corner));
      this.picture = { x: Math.min(one.x, other.x), y: Math.min(one.y, other.y), width: Math.abs(one.x - other.x), height: Math.abs(one.y - other.y) };
      all.push({ ...one, size: 0 }, { ...other, size: 0 });
    }
    const half = (cell, key) => cell.size * (cell.shape === "hex" && key === "y" ? HEX_RADIUS : 0.5);
    const edge = (pick, key, sign) => pick(...all.map((cell) => cell[key] + sign * half(cell, key)));
    const named = plan.style === "named";
    this.left = edge(Math.min, "x", -1) - 0.05 * named;
    /** Room for coordinates, where pieces would hide them on the board itself. */
    this.margin = bare || named || plan.style === "chequered" ? 0 : 0.7;
    this.right = edge(Math.max, "x", 1) + this.margin + 0.05 * named;
    this.tray = bare ? 0 : Math.max(TRAY, plan.columns / (named ? 12 : 16));
    this.top = edge(Math.min, "y", -1) - 1.2 * this.tray;
    this.bottom = edge(Math.max, "y", 1) + 1.2 * this.tray + this.margin;
  }

  #drawnAt(x, y) {
    const { columns, rows } = this.plan;
    return { x: this.flipped ? columns - 1 - x : x, y: this.flipped ? y : rows - 1 - y };
  }

  /** The nth of so many pieces on one cell. They lie side by side, so that each can be seen and tapped. */
  onCell(name, n, count) {
    const { x, y, size, role } = this.cells.get(name);
    if (this.plan.style !== "named" || role !== "square") return { x, y, size };
    if (count === 1) return { x, y: y - 0.05 * size, size: 0.8 * Math.min(size, 1) };
    if (count <= MOST_IN_A_RING) {
      const sine = Math.sin(Math.PI / count);
      const reach = (0.48 * size) / (1 + sine);
      const angle = (2 * Math.PI * (n + 0.5)) / count;
      return { x: x - reach * Math.sin(angle), y: y + reach * Math.cos(angle) - 0.03 * size, size: Math.min(2.25 * reach * sine, 0.8) };
    }
    const across = Math.ceil(Math.sqrt(count));
    const step = (0.76 * size) / across;
    const [column, row] = [(n % across) - (across - 1) / 2, Math.floor(n / across) - (Math.ceil(count / across) - 1) / 2];
    return { x: x + column * step, y: y + row * step, size: 1.12 * step };
  }

  get viewBox() {
    return [this.left, this.top, this.right - this.left, this.bottom - this.top].join(" ");
  }

  get aspect() {
    return (this.right - this.left) / (this.bottom - this.top);
  }

  /** The nth of so many pieces that lie beside the board. Those of the first half of the sides are on the near edge. */
  inTray(near, n, count) {
    const step = Math.min(this.tray, this.plan.columns / count);
    const y = near === this.flipped ? this.top + this.tray / 2 : this.bottom - this.tray / 2;
    return { x: -0.5 + this.tray / 2 + n * step, y, size: this.tray };
  }

  /** A point on the true layout. Where storage is folded, one beside the board is at its nearest cell. */
  dragged([x, y]) {
    const { columns } = this.plan;
    if (this.folded && (x < -0.6 || x > columns - 0.4)) {
      const away = (cell) => Math.hypot(cell.at[0] - x, cell.at[1] - y);
      return [...this.cells.values()].sort((one, other) => away(one) - away(other))[0];
    }
    return { ...this.#drawnAt(x, y), size: 1 };
  }

  cellAt({ x, y }) {
    const away = (cell) => Math.hypot(cell.x - x, cell.y - y) / cell.size;
    const within = (cell) => (["round", "hex"].includes(cell.shape) ? away(cell) <= HEX_RADIUS : Math.max(Math.abs(cell.x - x), Math.abs(cell.y - y)) <= cell.size / 2);
    return [...this.cells.values()].filter(within).sort((one, other) => away(one) - away(other))[0]?.name ?? null;
  }

  /** The nearest cell in a direction, for the arrow keys. */
  beside(name, dx, dy) {
    const from = this.cells.get(name);
    const ahead = (cell) => (cell.x - from.x) * dx + (cell.y - from.y) * dy;
    const distance = (cell) => ahead(cell) + 3 * Math.abs((cell.x - from.x) * dy + (cell.y - from.y) * dx);
    const candidates = [...this.cells.values()].filter((cell) => ahead(cell) > 0.01);
    return candidates.sort((one, other) => distance(one) - distance(other))[0]?.name ?? name;
  }
}

const measured = new WeakMap();

/** Whether storage in its true place would leave the squares much smaller than the window allows. */
export function foldsBetter(plan, withVirtual) {
  if (!plan.cells.at(-1).folded) return false;
  if (!measured.has(plan)) measured.set(plan, [false, true].map((folded) => new Geometry(plan, { folded })));
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const stacked = getComputedStyle(document.querySelector("main")).display === "flex";
  const width = innerWidth - (stacked ? 0 : (withVirtual && innerWidth > 1150 ? 46 : 26) * rem);
  const square = (folded) => {
    const { left, right, top, bottom } = measured.get(plan)[Number(folded)];
    return Math.min(width / (right - left), (innerHeight - 4 * rem) / (bottom - top));
  };
  return square(false) < 0.7 * square(true);
}
