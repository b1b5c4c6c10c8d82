// The parts of the page that do not depend on the selection.
"use strict";

/** One sentence on the picked plan. */
function headline() {
  if (front.every(point => point.kind === "sequential")) return "No parallel plan gains anything.";
  if (picked.kind === "sequential") return "A sequential plan is picked.";
  const timed = picked.measured_speedup !== null &&
    [" and measured at ", html("b", { class: "measured" }, formatSpeedup(picked.measured_speedup))];
  return ["The picked plan is predicted at ", html("b", {}, formatSpeedup(picked.speedup)), timed,
          ` on ${counted(picked.cores, "core")}, for an estimated `, html("b", {}, formatShare(picked.energy)),
          " of the sequential energy."];
}

function drawSummary() {
  const { program, platform, notes } = exploration;
  return [
    html("p", { class: "brand" }, "heddle explore"),
    html("h1", {}, program, " ",
      html("span", { class: "quiet" }, `on ${platform.name}, ${counted(platform.cores, "core")}`)),
    html("p", {}, headline()),
    notes.length > 0 && html("ul", { class: "notes" }, notes.map(note => html("li", {}, note))),
  ];
}

/** @param {Refusal} refusal */
const drawReason = refusal => [refusal.message, " ", html("span", { class: "badge" }, refusal.reason)];

/** @param {Refusal} refusal */
const drawEvidence = refusal => [
  refusal.evidence.map(evidence => [
    html("p", {}, html("span", { class: "place" }, formatPlace(evidence)), " ", evidence.message),
    drawExcerpt(evidence)]),
  refusal.remedy && html("p", {}, html("b", {}, "What would help: "), refusal.remedy),
];

/** @param {Leftover} loop */
function drawLeftover(loop) {
  const [main, ...others] = loop.refusals;
  return html("details", { class: "leftover" },
    html("summary", {}, html("b", { class: "share" }, formatShare(loop.share)),
      html("span", {}, html("span", { class: "place" }, `${formatPlace(loop)} in ${loop.function}`), html("br"),
        main ? drawReason(main) : "No plan on the front gains from it.")),
    drawExcerpt(loop), main && drawEvidence(main),
    others.map(refusal => [html("p", {}, html("b", {}, "Also: "), drawReason(refusal)), drawEvidence(refusal)]));
}

const drawLeftovers = () => exploration.leftovers.length > 0 && [
  html("h2", {}, "Hot loops that stay sequential", html("span", { class: "quiet" }, "by share of the profiled time")),
  html("div", { class: "card" }, exploration.leftovers.map(drawLeftover)),
];

function drawSearch() {
  const { statistics, platform } = exploration;
  const counts = ["Nodes", "Populations", "Individuals", "Mutations", "Crossovers"];
  const kinds = Object.entries(statistics.solutions).map(([kind, count]) => count > 0 && `${count} ${kind}`);
  return [
    html("h2", {}, "The search"),
    figureList([{ label: "Time", value: formatSeconds(statistics.seconds) },
                ...counts.map(label => ({ label, value: formatCount(statistics[label.toLowerCase()]) })),
                { label: "Solutions", value: formatCount(front.length), basis: present(kinds).join(", ") }]),
    html("p", { class: "quiet footnote" },
      `Predictions come from the program's profile and the description of ${platform.name}. `,
      "Energy is an estimate from that description, as a share of the sequential program's. ",
      hasMeasurements ? "Only the figures marked as measured were timed." : "No plan was timed."),
    platform.source && html("p", { class: "quiet footnote" }, `Platform figures: ${platform.source}`),
  ];
}
