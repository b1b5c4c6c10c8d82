// Source text, coloured by the thread that runs it.
"use strict";

/** Each file's lines. Control characters but the tab become their pictures. @type {Map<string, string[]>} */
const sourceLines = new Map(Object.entries(exploration.sources).map(([path, text]) => [path, text
  .replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, control => String.fromCharCode(0x2400 + control.charCodeAt(0)))
  .replace(/(\r\n|\r|\n)$/, "")
  .split(/\r\n|\r|\n/)]));

/** @param {string} path @param {number} number @param {string} style @param {Child} tag */
const drawLine = (path, number, style = "", tag = null) =>
  html("div", { class: classes("line", style), "data-number": number },
    html("code", {}, sourceLines.get(path)[number - 1]), tag);

/** A button that the lines replace. @param {number[]} numbers @param {(number: number) => Element} draw */
function drawFold(numbers, draw) {
  const unfold = () => {
    const frame = fold.closest(".frame");
    fold.replaceWith(html("div", {}, numbers.map(draw)));
    frame.focus({ preventScroll: true });
  };
  const fold = html("button", { class: "fold", click: unfold }, `⋯ ${counted(numbers.length, "line")}`);
  return fold;
}

/** Splits the numbers from 1 to `count` wherever `isShown` changes.
 * @param {number} count @param {(number: number) => boolean} isShown @returns {number[][]} */
function stretchesOf(count, isShown) {
  const stretches = [];
  for (let number = 1; number <= count; ++number)
    if (number > 1 && isShown(number) === isShown(number - 1)) stretches.at(-1).push(number);
    else stretches.push([number]);
  return stretches;
}

/** @param {Section} section @param {string} path @returns {Map<number, number>} The box for each line. */
const ownersIn = (section, path) => new Map(section.lines.filter(lines => lines[0] === path)
  .flatMap(([, first, last, box]) => d3.range(first, last + 1).map(number => [number, box])));

/** @param {Section} section @param {string} path */
function drawFile(section, path) {
  const [context, shortestFold] = [1, 4];
  const owners = ownersIn(section, path);
  const matters = number => owners.has(number) || (path === section.file && number === section.line);
  const isShown = number => d3.range(number - context, number + context + 1).some(matters);
  const draw = number => {
    const box = owners.get(number);
    if (box === undefined) return drawLine(path, number);
    const tag = owners.get(number - 1) !== box && html("span", { class: "tag" }, section.boxes[box]?.name);
    return drawLine(path, number, `owned ${colourOf(section, box)}`, tag);
  };
  const stretches = stretchesOf(sourceLines.get(path).length, isShown);
  return [html("div", { class: "path" }, path), stretches.map(numbers =>
    isShown(numbers[0]) || numbers.length < shortestFold ? numbers.map(draw) : drawFold(numbers, draw))];
}

/** @param {Section} section */
function drawSource(section) {
  const paths = new Set(present([section.file, section.lines.map(lines => lines[0])]));
  return html("div", { class: "source" }, html("div", { class: "frame", tabindex: 0, "aria-label": "Source" },
    [...paths].map(path => drawFile(section, path))));
}

/** Scrolls a drawn source to the section itself, past the callees that lie above it.
 * @param {Element} card @param {Section} section */
function scrollToSection(card, section) {
  const frame = card.querySelector(".source .frame");
  const line = frame.querySelector(`[data-number="${section.line}"]`);
  const middle = frame.getBoundingClientRect().top + frame.clientHeight / 2;
  if (line) frame.scrollTop += line.getBoundingClientRect().top - middle;
}

/** The one line at a place. @param {Place} place */
const drawExcerpt = place => place.file !== null && html("div", { class: "excerpt" }, drawLine(place.file, place.line));
