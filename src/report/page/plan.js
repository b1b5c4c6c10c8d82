// Everything about the selected point.
"use strict";

/** @param {Point} point */
function figuresOf(point) {
  const figures = Object.entries(metrics).map(([key, metric]) => ({ ...metric, value: metric.format(point[key]) }));
  if (point.measured_speedup !== null)
    figures.splice(1, 0, { ...measured, value: formatSpeedup(point.measured_speedup) });
  return figureList(figures);
}

/** @param {Section} section @param {number} index */
function drawSection(section, index) {
  const openAtFirst = 2;
  const toggle = event => scrollToSection(event.target, section);
  return html("details", { class: "card section", open: index < openAtFirst && "", toggle },
    html("summary", {}, html("h3", {}, section.summary), html("span", { class: "place" }, formatPlace(section))),
    html("div", { class: "section-body" }, drawGraph(section), drawSource(section)));
}

/** @param {string} id @param {string} title @param {string} place @param {string} text */
function drawCopyable(id, title, place, text) {
  const block = html("pre", { id, tabindex: 0 }, text);
  return text && html("div", { class: "card" }, cardHeading(title, html("span", { class: "place" }, place),
    html("div", { class: "controls" }, copyButton(block, title))), block);
}

/** @param {Element} container @returns {(view: View) => void} What draws it. */
function makePlanView(container) {
  let [shown, timeline] = [null, null];
  return ({ point }) => {
    if (point !== shown) {
      [shown, timeline] = [point, makeTimeline(point)];
      fill(container,
        html("h2", {}, kindIcon(point.kind, point.isDominated), point.name,
          point.name !== kindText(point) && html("span", { class: "quiet" }, kindText(point)), badgesOf(point)),
        figuresOf(point), timeline.card, point.sections.map((index, i) => drawSection(exploration.sections[index], i)),
        html("div", { class: "pair" }, drawCopyable("parspec", "ParSpec", point.plan, point.parSpec),
          drawCopyable("command", "Build command", "", point.command)));
    }
    timeline.fit();
  };
}
