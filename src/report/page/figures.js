// The exploration, and how its figures and kinds are shown.
"use strict";

/** @type {Exploration} */
const exploration = JSON.parse(document.getElementById("data").textContent);
const front = exploration.points.filter(point => !point.isDominated);
const picked = exploration.points[exploration.picked];
const fastest = exploration.points[exploration.fastest];

/** @param {string} unit @param {number} digits @returns {(value: number) => string} */
const withPrefix = (unit, digits = 3) => value =>
  d3.format(`.${digits}~s`)(value).replace(/[^\d.]?$/, prefix => ` ${prefix}${unit}`);

const formatSeconds = withPrefix("s");
const formatBytes = (/** @type {number} */ bytes) => withPrefix("B")(Math.round(bytes));
const formatSpeedup = (/** @type {number} */ speedup) => `${speedup.toFixed(2)}×`;
const formatShare = d3.format(".0%");
const formatCount = d3.format(",.1~f");

/** Numbers within names count by their value. */
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {Place} place */
const formatPlace = place => (place.file === null ? "" : `${place.file}:${place.line}`);

/**
 * What a point can be plotted by, under the name of its field. `basis` says how far to trust it.
 * @type {Object<string, {label: string, basis: string, format: (value: number) => string, isWhole?: boolean}>}
 */
const metrics = {
  speedup: { label: "Speedup", basis: "predicted", format: formatSpeedup },
  seconds: { label: "Time", basis: "predicted", format: formatSeconds },
  energy: { label: "Energy", basis: "estimate", format: formatShare },
  communication: { label: "Communication", basis: "predicted", format: formatBytes, isWhole: true },
  cores: { label: "Cores", basis: "", format: formatCount, isWhole: true },
  buffer_memory: { label: "Buffer memory", basis: "predicted", format: formatBytes, isWhole: true },
  latency: { label: "Latency", basis: "iterations in flight", format: formatCount, isWhole: true },
  code_size: { label: "Code size", basis: "added, estimate", format: formatBytes, isWhole: true },
};
const measured = { label: "Speedup", basis: "measured", format: formatSpeedup };
const hasMeasurements = exploration.points.some(point => point.measured_speedup !== null);

const shapes = {
  sequential: d3.symbolCircle,
  loop: d3.symbolSquare,
  pipeline: d3.symbolTriangle,
  tasks: d3.symbolDiamond,
  affine: d3.symbolStar,
  mixed: d3.symbolCross,
};

/** @param {string} kind @param {number} area */
const shapePath = (kind, area) => d3.symbol().type(shapes[kind]).size(area)();

/** A small picture to go in a line of text. @param {...Child} children */
const icon = (...children) => svg("svg", { class: "icon", viewBox: "-8 -8 16 16", "aria-hidden": true }, children);

/** @param {string} kind @param {boolean} isDominated */
const kindIcon = (kind, isDominated = false) =>
  icon(svg("path", { class: classes("shape", kind, isDominated && "dominated"), d: shapePath(kind, 62) }));

/** @param {Point} point */
const kindText = point => point.kinds.join(" + ") || "sequential";

/** @param {Point} point */
const badgesOf = point => [
  point === picked && html("span", { class: "badge picked" }, "picked"),
  point === fastest && point !== picked && html("span", { class: "badge" }, "fastest"),
  point.isDominated && html("span", { class: "badge" }, "dominated"),
];

/** A row of figures. @param {{label: string, basis?: string, value: string}[]} figures */
const figureList = figures =>
  html("dl", { class: "figures" }, figures.map(({ label, basis, value }) =>
    html("div", { class: basis === "measured" && "measured" },
      html("dt", {}, label), html("dd", { class: "value" }, value), basis && html("dd", { class: "basis" }, basis))));
