// A thread's spans: reading them, and adding them up to a column for each pixel.
"use strict";

/** @typedef {{start: number, end: number, activity: number, kernel: number}} Span */

/** As in model::Activity. */
const [idle, working] = [0, 1];

/** The reverse of `packSpans` in packed_spans.h. @param {string} packed @param {number} tick @returns {Span[]} */
function unpackSpans(packed, tick) {
  const bytes = atob(packed);
  let at = 0;
  const readNumber = () => {
    for (let [value, weight] = [0, 1]; ; weight *= 128) {
      const byte = bytes.charCodeAt(at++);
      value += (byte % 128) * weight;
      if (!(byte >= 128)) return value;
    }
  };
  const [spans, count] = [[], exploration.activities.length];
  for (let now = 0; at < bytes.length;) {
    const [code, start] = [readNumber() - 1, now * tick];
    now += readNumber();
    if (code >= 0) spans.push({ start, end: now * tick, activity: code % count, kernel: Math.floor(code / count) - 1 });
  }
  return spans;
}

/** @type {(spans: Span[], time: number) => number} The first span that ends after a time. */
const firstSpanAfter = d3.bisector(span => span.end).right;

/** The stretches of time in which any thread has a span. @param {Span[][]} threads @returns {number[][]} */
function coverOf(threads) {
  const cover = [];
  for (const { start, end } of threads.flat().filter(span => span.activity !== idle).sort((a, b) => a.start - b.start))
    if (cover.length > 0 && start <= cover.at(-1)[1]) cover.at(-1)[1] = Math.max(cover.at(-1)[1], end);
    else cover.push([start, end]);
  return cover;
}

/**
 * Cuts the time from `from` to `to` into columns, and finds the share of each that each sort of span takes.
 * @param {Span[]} spans @param {number} from @param {number} to @param {number} columns
 * @param {(span: Span) => string} sortOf @returns {Map<string, Float32Array>}
 */
function sharesByColumn(spans, from, to, columns, sortOf) {
  const shares = new Map();
  const columnAt = d3.scaleLinear([from, to], [0, columns]).clamp(true);
  for (let i = firstSpanAfter(spans, from); i < spans.length && spans[i].start < to; ++i) {
    const [sort, left, right] = [sortOf(spans[i]), columnAt(spans[i].start), columnAt(spans[i].end)];
    if (!shares.has(sort)) shares.set(sort, new Float32Array(columns));
    const row = shares.get(sort);
    for (let column = Math.floor(left); column < right; ++column)
      row[column] += Math.min(right, column + 1) - Math.max(left, column);
  }
  return shares;
}

/** An SVG path of `shares` on top of `floor`, which rises by them. Equal neighbours make one rectangle.
 * @param {Float32Array} shares @param {Float32Array} floor @param {number} height */
function stackedPath(shares, floor, height) {
  let [path, start, previous] = ["", 0, [0, 0]];
  for (let column = 0; column <= shares.length; ++column) {
    const levels = column < shares.length ? [floor[column], (floor[column] += shares[column])] : [0, 0];
    const [bottom, top] = levels.map(level => Math.round((1 - level) * height));
    if (bottom === previous[0] && top === previous[1]) continue;
    if (previous[0] > previous[1]) path += `M${start},${previous[0]}H${column}V${previous[1]}H${start}z`;
    [start, previous] = [column, [bottom, top]];
  }
  return path;
}
