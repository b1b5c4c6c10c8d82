// A simulation's timeline: a lane for each thread, with its totals.
"use strict";

/** Neighbouring kernels get different shades. @param {Span} span */
const styleOfSpan = span =>
  span.activity === working ? `activity-${working} shade-${Math.max(span.kernel, 0) % 3}` : `activity-${span.activity}`;

/** Empty if all cores are alike. @param {Thread} thread */
function describeCore(thread) {
  const all = exploration.platform.classes;
  const { name, megahertz } = all[thread.coreClass];
  return present([all.length > 1 && name, megahertz.length > 1 && `${megahertz[thread.level]} MHz`]).join(", ");
}

/** @param {Thread} thread @param {number} seconds Of the whole run. */
function drawTotals(thread, seconds) {
  const parts = thread.nanoseconds.map((time, activity) => ({ activity, share: time / 1e9 / seconds || 0 }));
  const shown = parts.filter(({ activity, share }) => activity !== idle && share >= 0.0005);
  const lines = shown.map(({ activity, share }) =>
    `${exploration.activities[activity]}: ${d3.format(".1%")(share)}, ${formatSeconds(share * seconds)}`);
  return html("div", {
    class: "totals",
    role: "img",
    "aria-label": lines.join("; "),
    pointermove: event =>
      showTip(event.clientX, event.clientY, html("b", {}, thread.name), lines.map(line => html("div", {}, line))),
    pointerleave: hideTip,
  },
  html("span", { class: "bar" }, shown.map(({ activity, share }) =>
    html("span", { class: `activity-${activity}`, style: `width: ${(100 * share).toFixed(2)}%` }))),
  formatShare(parts[working].share));
}

/** @param {Simulation} simulation */
function timelineLegend({ threads, isAbridged }) {
  const entry = (style, text) => html("li", {}, html("span", { class: `swatch ${style}` }), text);
  return html("ul", { class: "legend" },
    exploration.activities.map((name, activity) =>
      threads.some(thread => thread.nanoseconds[activity] > 0) && entry(`activity-${activity}`, name)),
    isAbridged && entry("skipped", "repetitions, in the totals only"));
}

/** The lanes, which zoom and pan. */
class Lanes {
  /** @param {Simulation} simulation @param {number} seconds */
  constructor(simulation, seconds) {
    this.simulation = simulation;
    this.spans = simulation.threads.map(thread => unpackSpans(thread.spans, simulation.tick));
    this.cover = coverOf(this.spans);
    this.seconds = Math.max(seconds, this.cover.at(-1)?.[1] ?? 0) || 1;
    this.pitch = simulation.threads.length > 16 ? 15 : 28;
    this.height = this.pitch * simulation.threads.length;
    this.caption = html("span", { class: "quiet" });
    this.element = svg("svg", {
      class: "lanes",
      height: this.height + 22,
      tabindex: 0,
      "aria-label": "Timeline. Plus and minus zoom, the arrows pan, and 0 shows the whole run.",
      keydown: event => this.pressKey(event),
      pointermove: event => this.point(event),
      pointerleave: hideTip,
    });
    this.zoom = d3.zoom()
      .filter(() => (d3.event.type === "wheel" ? d3.event.ctrlKey || d3.event.metaKey : !d3.event.button))
      .on("zoom", () => this.draw(d3.event.transform));
  }

  /** Call it once the element is in the page, and whenever its width changes. */
  fit() {
    const [from, to] = this.scale?.domain() ?? this.openingStretch();
    this.width = Math.max(1, Math.round(this.element.getBoundingClientRect().width));
    const extent = [[0, 0], [this.width, this.height]];
    const mostZoom = Math.max(64, this.seconds / this.simulation.tick / 32);
    d3.select(this.element).call(this.zoom.extent(extent).translateExtent(extent).scaleExtent([1, mostZoom]));
    this.show(from, to);
  }

  /** The whole run, unless that is mostly gaps: then the stretch with the most spans. */
  openingStretch() {
    const covered = d3.sum(this.cover, ([start, end]) => end - start);
    if (!this.simulation.isAbridged || covered === 0 || covered > this.seconds / 2) return [0, this.seconds];
    const spansIn = ([start, end]) =>
      d3.sum(this.spans, spans => firstSpanAfter(spans, end) - firstSpanAfter(spans, start));
    return this.cover[d3.maxIndex(this.cover, spansIn)];
  }

  /** @param {number} from @param {number} to */
  show(from, to) {
    const transform = d3.zoomIdentity.scale(this.seconds / (to - from)).translate(-from / this.seconds * this.width, 0);
    this.zoom.transform(d3.select(this.element), transform);
  }

  showAll() { this.show(0, this.seconds); }

  /** @param {number} factor */
  zoomBy(factor) { this.zoom.scaleBy(d3.select(this.element), factor); }

  /** @param {number} share Of what is in view. */
  panBy(share) {
    this.zoom.translateBy(d3.select(this.element), -share * this.width / d3.zoomTransform(this.element).k, 0);
  }

  /** @param {KeyboardEvent} event */
  pressKey(event) {
    const action = {
      "+": () => this.zoomBy(2), "=": () => this.zoomBy(2), "-": () => this.zoomBy(0.5), "0": () => this.showAll(),
      ArrowLeft: () => this.panBy(-0.2), ArrowRight: () => this.panBy(0.2),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** @param {PointerEvent} event */
  point(event) {
    const [x, y] = d3.clientPoint(this.element, event);
    const [lane, time] = [Math.floor(y / this.pitch), this.scale.invert(x)];
    const span = this.spans[lane]?.[firstSpanAfter(this.spans[lane], time)];
    if (!span || span.start > time) return hideTip();
    const what = present([exploration.activities[span.activity], this.simulation.kernels[span.kernel]]).join(": ");
    showTip(event.clientX, event.clientY, html("b", {}, this.simulation.threads[lane].name), html("div", {}, what),
      html("div", {}, `${formatSeconds(span.end - span.start)}, from ${withPrefix("s", 6)(span.start)}`));
  }

  /** @param {d3.ZoomTransform} transform */
  draw(transform) {
    this.scale = transform.rescaleX(d3.scaleLinear([0, this.seconds], [0, this.width]));
    const part = transform.k > 1.001 && `, showing ${formatSeconds(this.seconds / transform.k)}`;
    fill(this.caption, `simulated run of ${formatSeconds(this.seconds)}`, part);
    fill(this.element, this.drawGaps(), this.drawAxis(), this.spans.map((spans, lane) => this.drawLane(spans, lane)));
  }

  /** @param {Span[]} spans @param {number} lane */
  drawLane(spans, lane) {
    const height = Math.round(this.pitch * 0.72);
    const shares = sharesByColumn(spans, ...this.scale.domain(), this.width, styleOfSpan);
    shares.delete(`activity-${idle}`);
    const floor = new Float32Array(this.width);
    return svg("g", { class: "lane", transform: `translate(0,${lane * this.pitch + (this.pitch - height) / 2})` },
      svg("rect", { class: `activity-${idle}`, width: this.width, height }),
      [...shares.keys()].sort(compareNames).map(style =>
        svg("path", { class: style, d: stackedPath(shares.get(style), floor, height) })));
  }

  drawGaps() {
    if (!this.simulation.isAbridged) return null;
    const x = this.scale.copy().clamp(true);
    const gaps = d3.pairs([[0, 0], ...this.cover, [this.seconds]], (before, after) => [x(before[1]), x(after[0])]);
    return [
      svg("pattern",
        { id: "hatch", width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
        svg("rect", { width: 1.5, height: 6 })),
      gaps.map(([left, right]) =>
        right - left >= 1 && svg("rect", { fill: "url(#hatch)", x: left, width: right - left, height: this.height })),
    ];
  }

  /** Zoomed far in, the first tick gives the time and the others the distance from it. */
  drawAxis() {
    const ticks = this.scale.ticks(Math.max(2, this.width / 110));
    const isDeep = ticks[0] > 100 * (ticks[1] - ticks[0]);
    const label = (tick, i) =>
      isDeep && i > 0 ? `+${formatSeconds(tick - ticks[0])}` : withPrefix("s", isDeep ? 9 : 4)(tick);
    return svg("g", { class: "axes" }, ticks.map((tick, i) => {
      const x = this.scale(tick);
      return [svg("line", { x1: x, x2: x, y2: this.height + 18 }),
              x < this.width - 44 && svg("text", { x: x + 4, y: this.height + 16 }, label(tick, i))];
    }));
  }
}

/** @param {Fifo[]} fifos */
function drawFifos(fifos) {
  const headings = ["FIFO", "Capacity", "Mean fill", "Most fill", "Traffic"];
  return fifos.length > 0 && html("details", {}, html("summary", {}, counted(fifos.length, "FIFO")),
    html("div", { class: "frame" }, html("table", {},
      html("thead", {}, html("tr", {}, headings.map(heading => html("th", { scope: "col" }, heading)))),
      html("tbody", {}, fifos.map(fifo => html("tr", {}, html("th", { scope: "row" }, fifo.name),
        [fifo.capacity, fifo.meanFill, fifo.mostFill].map(fill => html("td", {}, formatCount(fill))),
        html("td", {}, formatBytes(fifo.bytes))))))));
}

/** @param {Point} point @returns {{card: Element, fit: () => void}} `fit` is that of the lanes. */
function makeTimeline(point) {
  const card = html("div", { id: "timeline", class: "card" });
  if (!point.simulation) {
    fill(card, cardHeading("Timeline"), html("p", { class: "quiet" }, "This plan was not simulated."));
    return { card, fit() {} };
  }
  const { threads, fifos } = point.simulation;
  const lanes = new Lanes(point.simulation, point.seconds);
  const controls = html("div", { class: "controls" },
    html("span", { class: "quiet hint" }, "Drag to pan, Ctrl and the wheel to zoom"),
    html("button", { "aria-label": "Zoom out", click: () => lanes.zoomBy(1 / 3) }, "−"),
    html("button", { "aria-label": "Zoom in", click: () => lanes.zoomBy(3) }, "+"),
    html("button", { click: () => lanes.showAll() }, "Whole run"));
  const names = threads.map(thread =>
    html("div", { title: thread.name }, thread.name, " ", html("span", { class: "quiet" }, describeCore(thread))));
  fill(card, cardHeading("Timeline", lanes.caption, controls),
    point.bottleneck && html("p", { class: "bottleneck" }, point.bottleneck),
    html("div", { class: "threads", style: `--pitch: ${lanes.pitch}px` },
      html("div", { class: "names" }, names), lanes.element,
      html("div", {}, threads.map(thread => drawTotals(thread, point.seconds)),
        html("div", { class: "caption" }, "at work"))),
    timelineLegend(point.simulation), drawFifos(fifos));
  return { card, fit: () => lanes.fit() };
}
