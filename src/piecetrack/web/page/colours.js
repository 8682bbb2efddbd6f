// A colour for each side: the one that it is named after, or else one that is unlike the others.

const OWN = { white: "#f7f5f0", black: "#2b2a28", red: "#b3362f", blue: "#275fa6", green: "#2e7440", yellow: "#e6c229", unknown: "#777777" };
const PALETTE = ["#275fa6", "#b3362f", "#2e7440", "#e6c229", "#7a3e9d", "#e8842c", "#35b6c4", "#e684b8", "#2b2a28", "#f7f5f0", "#8fce45"];
/** Words that CSS takes for colours, though nobody means them so. */
const NOT_COLOURS = /^(background|canvas|currentcolor|field|highlight|mark|menu|scrollbar|window)$|text$|^button/;
const UNLIKE = 75;
const LEVELS = ["20", "60", "a0", "e0"];
const SPARE = LEVELS.flatMap((red) => LEVELS.flatMap((green) => LEVELS.map((blue) => `#${red}${green}${blue}`)));

const parser = document.createElement("canvas").getContext("2d");
const known = new Map();

const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
const apart = (one, other) => Math.hypot(...channels(one).map((level, n) => level - channels(other)[n]));

function namedColour(side) {
  if (Object.hasOwn(OWN, side)) return OWN[side];
  parser.fillStyle = "transparent";
  parser.fillStyle = side.replace(/[-_]/g, "");
  return parser.fillStyle.startsWith("#") && !NOT_COLOURS.test(side) ? parser.fillStyle : null;
}

function assigned(sides) {
  const colours = new Map();
  const room = (colour) => Math.min(...[...colours.values()].map((other) => apart(colour, other)));
  for (const side of sides) if (namedColour(side) && room(namedColour(side)) > 0) colours.set(side, namedColour(side));
  for (const side of sides.filter((each) => !colours.has(each))) {
    colours.set(side, PALETTE.find((colour) => room(colour) > UNLIKE) ?? SPARE.reduce((best, colour) => (room(colour) > room(best) ? colour : best)));
  }
  return colours;
}

/** The `fill` of a side's pieces, and an `ink` that can be read on it. */
export function coloursOf(side, sides) {
  const key = sides.join(" ");
  if (!known.has(key)) known.set(key, assigned(sides.map((each) => each.toLowerCase())));
  const fill = known.get(key).get(side.toLowerCase()) ?? namedColour(side.toLowerCase()) ?? OWN.unknown;
  const [red, green, blue] = channels(fill);
  return { fill, ink: 0.3 * red + 0.59 * green + 0.11 * blue > 145 ? "#222" : "#fff" };
}
