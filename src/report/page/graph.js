// A section's stage graph.
"use strict";

/** @typedef {{text: string, style: string}} TextLine */

// The graph is set in a monospaced font, so a text's width follows from its length.
const graphText = { width: 6.65, height: 15, padding: 9 };
const edgeNames = { fifo: "FIFO", carried: "to a later iteration", reduction: "reduction", access: "shared access" };

/** The class that gives a box its colour, here and in the source. @param {Section} section @param {number} box */
const colourOf = (section, box) => `thread-${section.boxes.slice(0, box).filter(b => !b.isShared).length % 8}`;

/** @param {string} text @param {string} style @param {number} columns @returns {TextLine[]} */
const wrapText = (text, style, columns = 38) =>
  (text.match(new RegExp(`\\S.{0,${columns - 1}}(?=\\s|$)|\\S{${columns}}`, "gu")) ?? [])
    .map(text => ({ text, style }));

/** @param {string} heading @param {string[]} names */
function listNames(heading, names) {
  const most = 8;
  const shown = names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names;
  return names.length > 0 ? heading + shown.join(", ") : "";
}

/** An edge from a box to itself is a line in the box. @param {Section} section @param {number} index */
function linesOfBox(section, index) {
  const box = section.boxes[index];
  const loops = section.edges.filter(edge => edge.from === index && edge.to === index);
  return [
    wrapText(box.name, "name"),
    box.notes.flatMap(note => wrapText(note, "note")),
    wrapText(listNames("in: ", box.in), "note"),
    wrapText(listNames("out: ", box.out), "note"),
    loops.flatMap(edge => wrapText(listNames("↻ ", edge.variables) || "↻", edge.kind)),
  ].flat();
}

/** @param {TextLine[]} lines @param {number} padding @returns {Size} */
const sizeOfText = (lines, padding) => ({
  width: (d3.max(lines, line => line.text.length) ?? 0) * graphText.width + 2 * padding,
  height: lines.length * graphText.height + 2 * padding,
});

/** @param {TextLine[]} lines @param {Slot} slot @param {number} padding */
const drawText = (lines, slot, padding) => lines.map(({ text, style }, i) => svg("text", {
  class: style,
  x: slot.x - slot.width / 2 + padding,
  y: slot.y - slot.height / 2 + padding + (i + 0.75) * graphText.height,
}, text));

/** @param {Slot} slot @param {number} radius */
const drawFrame = ({ x, y, width, height }, radius) =>
  svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: radius });

/** @param {Section} section @param {number} index @param {TextLine[]} lines @param {Slot} slot */
function drawBox(section, index, lines, slot) {
  const box = section.boxes[index];
  const everyName = present([box.name, box.in.length > 0 && `in: ${box.in.join(", ")}`,
                             box.out.length > 0 && `out: ${box.out.join(", ")}`]);
  return svg("g", { class: box.isShared ? "box shared" : `box ${colourOf(section, index)}` },
    svg("title", {}, everyName.join("\n")), drawFrame(slot, box.isShared ? 16 : 6),
    drawText(lines, slot, graphText.padding));
}

/** Where a route meets a box: towards the next waypoint, but clear of the corners.
 * @param {Slot} box @param {Slot} next @returns {[number, number]} */
function portOf(box, next) {
  const reach = Math.max(0, box.width / 2 - 14);
  return [box.x + reach * Math.tanh((next.x - box.x) / (reach + 1)),
          box.y + Math.sign(next.y - box.y) * box.height / 2];
}

/** @param {Edge} edge @param {Slot[]} route @param {boolean} isUpwards */
function drawEdge(edge, route, isUpwards) {
  const waypoints = route.slice(1, -1)
    .flatMap(({ x, y, layerHeight }) => [[x, y - layerHeight / 2], [x, y + layerHeight / 2]]);
  const stops = [portOf(route[0], route[1]), ...waypoints, portOf(route.at(-1), route.at(-2))];
  if (isUpwards) stops.reverse();
  const [[x, y], back] = [stops.pop(), isUpwards ? 6 : -6];
  const curves = d3.pairs([...stops, [x, y + back]], (source, target) => d3.linkVertical()({ source, target }));
  return svg("g", { class: `edge ${edge.kind}` },
    svg("path", { class: "wire", d: curves.join("") }), svg("path", { d: `M${x},${y}l-3.5,${back}h7z` }));
}

/** @param {Edge} edge @param {TextLine[]} lines @param {Slot} slot */
const drawEdgeLabel = (edge, lines, slot) => lines.length > 0 && svg("g", { class: `label ${edge.kind}` },
  svg("title", {}, edge.variables.join(", ")), drawFrame(slot, 3), drawText(lines, slot, 2));

/** @param {Section} section */
function graphLegend(section) {
  const entries = Object.entries(edgeNames).map(([kind, name]) => {
    const edges = section.edges.filter(edge => edge.kind === kind);
    const sample = edges.some(edge => edge.from !== edge.to)
      ? svg("path", { class: "wire", d: "M-8,0h16" }) : svg("text", { class: "middle", y: 4 }, "↻");
    return edges.length > 0 && html("li", {}, icon(svg("g", { class: `edge ${kind}` }, sample)), name);
  });
  return section.edges.length > 0 && html("ul", { class: "legend" }, entries);
}

/** @param {Section} section */
function drawGraph(section) {
  if (section.boxes.length === 0) return null;
  const edges = section.edges.filter(edge => edge.from !== edge.to);
  const texts = section.boxes.map((_, i) => linesOfBox(section, i));
  const labels = edges.map(edge => wrapText(listNames("", edge.variables), "", 26));
  const { nodes, routes, width, height } = layOutGraph(texts.map(lines => sizeOfText(lines, graphText.padding)),
    edges.map((edge, i) => ({ ...edge, label: sizeOfText(labels[i], 2) })), 360);
  const picture = svg("svg", {
    viewBox: `-2 -2 ${width + 4} ${height + 4}`,
    style: `width: ${width + 4}px; min-width: ${0.8 * width}px`,
    role: "group",
    "aria-label": "Stage graph",
  },
  edges.map((edge, i) => drawEdge(edge, routes[i], routes[i][0] !== nodes[edge.from])),
  edges.map((edge, i) => drawEdgeLabel(edge, labels[i], routes[i][1])),
  nodes.map((slot, i) => drawBox(section, i, texts[i], slot)));
  return html("figure", { class: "graph" }, html("div", { class: "frame" }, picture), graphLegend(section));
}
