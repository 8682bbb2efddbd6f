// White's chances through a game. To the keyboard and a screen reader it is a slider over the plies.

import { fill, html, svg } from "./dom.js";

const MARKS = { blunder: "??", mistake: "?", inaccuracy: "?!" };
const NEAR_PIXELS = 10;

export class AnalysisGraph {
  /** `choose(plies)` asks for the position after so many plies. */
  constructor(choose) {
    this.area = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" });
    this.markers = html("div", { "aria-hidden": "true" });
    this.cursor = html("div", { class: "cursor" });
    const attributes = { id: "analysis-graph", role: "slider", tabindex: 0, "aria-label": "Evaluation after each move", "aria-valuemin": 0 };
    this.root = html("div", attributes, this.area, this.cursor, this.markers);
    this.root.onclick = (event) => event.detail && choose(this.#pliesAt(event.clientX));
    this.root.onkeydown = (event) => {
      const wanted = event.altKey || event.ctrlKey || event.metaKey ? undefined : this.#pliesFor(event.key);
      if (wanted === undefined) return;
      event.preventDefault();
      event.stopPropagation();
      choose(wanted);
    };
  }

  /** `length` is the game's number of plies, of which `positions` may cover only the first. `plies` is on show, and `words` describe it. */
  draw({ positions, points, length, plies, words }) {
    Object.assign(this, { length, plies, stops: points.map(({ ply }) => ply + 1) });
    const x = (n) => (100 * n) / length;
    const heights = positions.map(({ chances }) => 100 - chances);
    fill(this.area, [heights, length], () => {
      const end = x(heights.length - 1);
      return [
        svg("rect", { class: "black", width: end, height: 100 }),
        svg("polygon", { class: "white", points: `0,100 ${heights.map((y, n) => `${x(n)},${y}`).join(" ")} ${end},100` }),
        svg("line", { x2: 100, y1: 50, y2: 50 }),
      ];
    });
    fill(this.markers, [heights, length, points], () =>
      points.map(({ ply, judgement }) => {
        const marker = html("span", { class: `marker ${judgement}` }, MARKS[judgement]);
        marker.style.setProperty("--x", `${x(ply + 1)}%`);
        marker.style.setProperty("--y", `${heights[ply + 1]}%`);
        return marker;
      }),
    );
    this.cursor.style.left = `${x(plies)}%`;
    for (const [name, value] of Object.entries({ max: length, now: plies, text: words })) {
      if (this.root.getAttribute(`aria-value${name}`) !== `${value}`) this.root.setAttribute(`aria-value${name}`, value);
    }
  }

  /** In a long game a finger covers several plies, and means the turning point among them. */
  #pliesAt(clientX) {
    const { left, width } = this.root.getBoundingClientRect();
    const exact = ((clientX - left) / width) * this.length;
    const [nearest] = this.stops.toSorted((one, other) => Math.abs(one - exact) - Math.abs(other - exact));
    return (Math.abs(nearest - exact) * width) / this.length < NEAR_PIXELS ? nearest : Math.round(exact);
  }

  #pliesFor(key) {
    const { plies, stops } = this;
    return new Map([
      ["ArrowLeft", plies - 1],
      ["ArrowDown", plies - 1],
      ["ArrowRight", plies + 1],
      ["ArrowUp", plies + 1],
      ["Home", 0],
      ["End", this.length],
      ["PageUp", stops.findLast((stop) => stop < plies) ?? plies],
      ["PageDown", stops.find((stop) => stop > plies) ?? plies],
    ]).get(key);
  }
}
