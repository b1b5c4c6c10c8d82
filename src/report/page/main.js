// Puts the page together. The fragment, such as #plan=NAME&x=speedup&y=energy, holds what is selected.
"use strict";

/** @returns {View} */
function readFragment() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const axis = (name, otherwise) => (Object.hasOwn(metrics, fields.get(name)) ? fields.get(name) : otherwise);
  const point = exploration.points.find(point => point.name === fields.get("plan")) ?? picked;
  return { point, x: axis("x", "speedup"), y: axis("y", "energy") };
}

function start() {
  const part = id => document.getElementById(id);
  document.title = `${exploration.program} on ${exploration.platform.name} · heddle`;
  fill(part("summary"), drawSummary());
  fill(part("leftovers"), drawLeftovers());
  fill(part("search"), drawSearch());

  let view = readFragment();
  const drawers = [makePlot(part("plot"), choose), makeTable(part("table"), choose), makePlanView(part("plan"))];
  function show(next) {
    view = next;
    hideTip();
    for (const draw of drawers) draw(view);
  }
  function choose(change) {
    show({ ...view, ...change });
    history.replaceState(null, "", `#${new URLSearchParams({ plan: view.point.name, x: view.x, y: view.y })}`);
  }
  addEventListener("hashchange", () => show(readFragment()));
  addEventListener("resize", () => show(view));
  show(view);
}

start();
