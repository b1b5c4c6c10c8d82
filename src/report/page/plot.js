// The Pareto plot.
"use strict";

const plotMargin = { top: 30, right: 24, bottom: 42, left: 58 };

/** @param {string} key */
const axisTitle = key => metrics[key].label + (metrics[key].basis && ` (${metrics[key].basis})`);

/** @param {string} key @param {number[]} range */
function scaleOf(key, range) {
  const values = exploration.points.map(point => point[key]);
  if (key === "speedup") values.push(...present(exploration.points.map(point => point.measured_speedup)));
  const [least, most] = d3.extent(values);
  const room = (most - least || (metrics[key].isWhole ? 10 : most) || 1) * 0.07;
  return d3.scaleLinear([least - room, most + room], range);
}

/** @param {string} key @param {d3.ScaleLinear} scale @param {number} count @returns {number[]} */
const ticksOf = (key, scale, count) =>
  scale.ticks(count).filter(tick => tick >= 0 && (!metrics[key].isWhole || Number.isInteger(tick)));

/** @param {View} view @param {d3.ScaleLinear} x @param {d3.ScaleLinear} y */
function drawAxes(view, x, y) {
  const [[left, right], [bottom, top]] = [x.range(), y.range()];
  return svg("g", { class: "axes", "aria-hidden": true },
    ticksOf(view.x, x, (right - left) / 90).map(tick => [
      svg("line", { x1: x(tick), x2: x(tick), y1: top, y2: bottom }),
      svg("text", { x: x(tick), y: bottom + 16, class: "middle" }, metrics[view.x].format(tick))]),
    ticksOf(view.y, y, 6).map(tick => [
      svg("line", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 8, y: y(tick) + 4, class: "end" }, metrics[view.y].format(tick))]),
    svg("text", { x: right, y: bottom + 36, class: "title end" }, axisTitle(view.x)),
    svg("text", { x: 4, y: top - 14, class: "title" }, axisTitle(view.y)));
}

/** @param {Point} point @param {View} view @returns {string[]} */
function describePoint(point, view) {
  const lines = [...new Set([view.x, view.y, "cores"])].map(key =>
    `${axisTitle(key)}: ${metrics[key].format(point[key])}`);
  if (point.measured_speedup !== null) lines.push(`Speedup (measured): ${formatSpeedup(point.measured_speedup)}`);
  return [`${point.name}, ${kindText(point)}${point.isDominated ? ", dominated" : ""}`, ...lines];
}

/** A line from the predicted speedup to the measured one.
 * @param {Point} point @param {View} view @param {d3.ScaleLinear} x @param {d3.ScaleLinear} y */
function drawMeasurement(point, view, x, y) {
  if (point.measured_speedup === null || (view.x !== "speedup" && view.y !== "speedup")) return null;
  const timed = { ...point, speedup: point.measured_speedup };
  const [x2, y2] = [x(timed[view.x]), y(timed[view.y])];
  return svg("g", { class: `measurement ${point.kind}` },
    svg("line", { x1: x(point[view.x]), y1: y(point[view.y]), x2, y2 }),
    svg("path", { d: shapePath(point.kind, 60), transform: `translate(${x2},${y2})` }));
}

/** @param {Point} point @param {View} view @param {number} x @param {number} y @param {Choose} choose */
function drawPoint(point, view, x, y, choose) {
  const [heading, ...lines] = describePoint(point, view);
  const isSelected = point === view.point;
  return svg("g", {
    class: classes("point", point.kind, point.isDominated && "dominated", point === picked && "picked"),
    transform: `translate(${x.toFixed(1)},${y.toFixed(1)})`,
    role: "radio",
    "aria-checked": String(isSelected),
    "aria-label": [heading, ...lines].join(". "),
    tabindex: isSelected ? 0 : -1,
    click: () => choose({ point }),
    pointermove: event =>
      showTip(event.clientX, event.clientY, html("b", {}, heading), lines.map(line => html("div", {}, line))),
    pointerleave: hideTip,
  },
  svg("circle", { class: "halo", r: isSelected ? 13 : 8 }),
  svg("path", { class: "shape", d: shapePath(point.kind, point.isDominated ? 44 : 88) }),
  point === picked && svg("text", { y: -18, class: "middle" }, "picked"));
}

/** The neighbour that an arrow, Home or End leads to, if the key is one of those.
 * @template T @param {T[]} items @param {T} current @param {string} key @returns {T | undefined} */
function stepAmong(items, current, key) {
  const at = items.indexOf(current);
  const steps = { ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: Infinity };
  return items[Math.max(0, Math.min(steps[key], items.length - 1))];
}

/** @param {Point[]} points @param {Point} current @param {Choose} choose */
const chooseByKey = (points, current, choose) => (/** @type {KeyboardEvent} */ event) => {
  const point = !event.altKey && !event.metaKey && stepAmong(points, current, event.key);
  if (!point) return;
  event.preventDefault();
  choose({ point });
};

function plotLegend() {
  const entry = (picture, text) => html("li", {}, picture, text);
  const kinds = Object.keys(shapes).filter(kind => exploration.points.some(point => point.kind === kind));
  const outline = svg("g", { class: "measurement sequential" }, svg("path", { d: shapePath("sequential", 56) }));
  return html("ul", { class: "legend" },
    kinds.map(kind => entry(kindIcon(kind), kind)),
    front.length < exploration.points.length && entry(kindIcon("sequential", true), "dominated"),
    hasMeasurements && entry(icon(outline), "measured"));
}

/** @param {Element} card @param {Choose} choose @returns {(view: View) => void} What draws it. */
function makePlot(card, choose) {
  const selectFor = axis =>
    html("select", { change: event => choose({ [axis]: event.target.value }) },
      Object.entries(metrics).map(([value, { label }]) => html("option", { value }, label)));
  const selects = { x: selectFor("x"), y: selectFor("y") };
  const picture = svg("svg", { class: "chart", role: "radiogroup", "aria-label": "Plans" });
  const controls = html("div", { class: "controls" }, ["x", "y"].map(axis => html("label", {}, axis, selects[axis])));
  fill(card, cardHeading("Trade-offs", controls), picture, plotLegend());

  return view => {
    const { width, height } = picture.getBoundingClientRect();
    const x = scaleOf(view.x, [plotMargin.left, width - plotMargin.right]);
    const y = scaleOf(view.y, [height - plotMargin.bottom, plotMargin.top]);
    const depth = point => (point === view.point ? 2 : Number(!point.isDominated));
    const fromBack = [...exploration.points].sort((a, b) => depth(a) - depth(b));
    const fromLeft = [...exploration.points].sort((a, b) => a[view.x] - b[view.x]);
    const hadFocus = picture.contains(document.activeElement);
    [selects.x.value, selects.y.value] = [view.x, view.y];
    fill(picture, drawAxes(view, x, y), fromBack.map(point => drawMeasurement(point, view, x, y)),
      svg("g", { keydown: chooseByKey(fromLeft, view.point, choose) },
        fromBack.map(point => drawPoint(point, view, x(point[view.x]), y(point[view.y]), choose))));
    if (hadFocus) picture.querySelector("[aria-checked=true]").focus({ preventScroll: true });
  };
}
