// The front as a sortable table.
"use strict";

/** @typedef {{key: string, label: string, basis?: string, format?: (value: number) => string}} Column */

/** @type {Column[]} */
const frontColumns = present([
  { key: "name", label: "Plan" },
  { key: "speedup", ...metrics.speedup },
  hasMeasurements && { key: "measured_speedup", ...measured },
  { key: "energy", ...metrics.energy },
  { key: "communication", ...metrics.communication, label: "Comm." },
  { key: "cores", ...metrics.cores },
]);

/** @param {Point} point @param {Column} column */
function drawCell(point, { key, basis, format }) {
  if (!format)
    return html("th", { scope: "row", title: kindText(point) }, kindIcon(point.kind), point.name, badgesOf(point));
  if (point[key] === null) return html("td", { class: "quiet" }, "–");
  return html("td", { class: basis === "measured" && "measured" }, format(point[key]));
}

/** Points without the figure come last either way. @param {string} key @param {boolean} isDescending */
function sortedFront(key, isDescending) {
  const compare = key === "name" ? compareNames : d3.ascending;
  const sorted = front.filter(point => point[key] !== null).sort((a, b) => compare(a[key], b[key]));
  return [...(isDescending ? sorted.reverse() : sorted), ...front.filter(point => point[key] === null)];
}

/** Scrolls the frame alone: `scrollIntoView` would move the page too. @param {Element} row @param {Element} frame */
function revealRow(row, frame) {
  const { top, bottom } = row.getBoundingClientRect();
  frame.scrollTop += Math.max(0, bottom - frame.getBoundingClientRect().bottom);
  frame.scrollTop -= Math.max(0, frame.querySelector("thead th").getBoundingClientRect().bottom - top);
}

/** @param {Element} card @param {Choose} choose @returns {(view: View) => void} What draws it. */
function makeTable(card, choose) {
  let [sortKey, isDescending, selected] = ["speedup", true, picked];
  const headings = frontColumns.map(({ key, label, basis }) =>
    html("th", { scope: "col" }, html("button", { click: () => sortBy(key) }, label, html("small", {}, basis))));
  const body = html("tbody");
  const frame = html("div", { class: "frame" },
    html("table", { role: "grid", "aria-label": "The front" }, html("thead", {}, html("tr", {}, headings)), body));
  fill(card, cardHeading("The front", html("span", { class: "quiet" }, counted(front.length, "plan"))), frame);

  function sortBy(key) {
    isDescending = key === sortKey ? !isDescending : key.endsWith("speedup");
    sortKey = key;
    draw();
  }

  function draw() {
    const points = sortedFront(sortKey, isDescending);
    const entry = points.includes(selected) ? selected : points[0];
    const hadFocus = body.contains(document.activeElement);
    const direction = isDescending ? "descending" : "ascending";
    headings.forEach((heading, i) => (heading.ariaSort = frontColumns[i].key === sortKey ? direction : null));
    fill(body, points.map(point => html("tr", {
      "aria-selected": String(point === selected),
      tabindex: point === entry ? 0 : -1,
      click: () => choose({ point }),
      keydown: chooseByKey(points, selected, choose),
    }, frontColumns.map(column => drawCell(point, column)))));
    if (hadFocus) body.children[points.indexOf(entry)].focus({ preventScroll: true });
  }

  return view => {
    selected = view.point;
    draw();
    const row = body.querySelector("[aria-selected=true]");
    if (row) revealRow(row, frame);
  };
}
