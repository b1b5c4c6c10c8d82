// A layered layout for a small graph, from the top down.
//
// Nodes take the even layers. An edge gets a waypoint in each layer that it crosses, and the first of them has
// the size of its label, so that neither lines nor labels lie over a node. An edge that closes a cycle is laid
// out backwards. Each layer is then ordered and placed by the mean position of its neighbours.
"use strict";

/**
 * @typedef {{width: number, height: number}} Size
 * @typedef {Size & {x: number, y: number, layer: number, layerHeight: number, neighbours: Slot[]}} Slot
 *   `x` and `y` are its centre.
 * @typedef {{from: number, to: number, label: Size}} Link Between two different nodes.
 */

const layoutGap = { x: 18, y: 22 };

/** For each node, the length of the longest path to it. Links that close a cycle do not count.
 * @param {number} count @param {Link[]} links @returns {number[]} */
function rankNodes(count, links) {
  const [seen, finished] = [new Set(), []];
  const successors = node => links.filter(link => link.from === node).map(link => link.to);
  const visit = node => {
    if (seen.has(node)) return;
    seen.add(node);
    successors(node).sort(d3.ascending).forEach(visit);
    finished.unshift(node);
  };
  d3.range(count).forEach(visit);
  const ranks = Array(count).fill(0);
  finished.forEach((node, at) => {
    for (const next of successors(node))
      if (finished.indexOf(next) > at) ranks[next] = Math.max(ranks[next], ranks[node] + 1);
  });
  return ranks;
}

/** Puts the nodes without links in rows below the rest.
 * @param {Size[]} nodes @param {Link[]} links @param {number[]} ranks @param {number} width */
function wrapLoners(nodes, links, ranks, width) {
  let [rank, used] = [links.length > 0 ? d3.max(ranks) + 1 : 0, 0];
  nodes.forEach((node, i) => {
    if (links.some(link => link.from === i || link.to === i)) return;
    if (used > 0 && used + node.width > width) [rank, used] = [rank + 1, 0];
    used += node.width + layoutGap.x;
    ranks[i] = rank;
  });
}

/** Moves each slot towards its neighbours, as far as the others in the layer allow. @param {Slot[]} layer */
function placeLayer(layer) {
  const wish = new Map(layer.map(slot => [slot, d3.mean(slot.neighbours, other => other.x) ?? 0]));
  layer.sort((a, b) => wish.get(a) - wish.get(b));
  let edge = -Infinity;
  for (const slot of layer) {
    slot.x = Math.max(wish.get(slot), edge + slot.width / 2);
    edge = slot.x + slot.width / 2 + layoutGap.x;
  }
  const drift = d3.mean(layer, slot => slot.x - wish.get(slot));
  for (const slot of layer) slot.x -= drift;
}

/** @param {Slot[][]} layers @returns {number} The whole height. */
function stackLayers(layers) {
  let top = 0;
  for (const layer of layers) {
    const height = d3.max(layer, slot => slot.height);
    for (const slot of layer) [slot.y, slot.layerHeight] = [top + height / 2, height];
    top += height + layoutGap.y;
  }
  return top - layoutGap.y;
}

/**
 * @param {Size[]} sizes @param {Link[]} links @param {number} width Where to wrap nodes that have no links.
 * @returns {Size & {nodes: Slot[], routes: Slot[][]}} A link's route runs downwards, with its two nodes.
 */
function layOutGraph(sizes, links, width) {
  const slots = [];
  const addSlot = (size, layer) => slots[slots.push({ ...size, layer, x: 0, y: 0, neighbours: [] }) - 1];
  const ranks = rankNodes(sizes.length, links);
  wrapLoners(sizes, links, ranks, width);
  const nodes = sizes.map((size, i) => addSlot(size, 2 * ranks[i]));
  const routes = links.map(link => {
    const [upper, lower] = [nodes[link.from], nodes[link.to]].sort((a, b) => a.layer - b.layer);
    const waypoints = d3.range(upper.layer + 1, lower.layer).map((layer, i) =>
      addSlot(i === 0 ? link.label : { width: 0, height: 0 }, layer));
    return [upper, ...waypoints, lower];
  });
  for (const [a, b] of routes.flatMap(route => d3.pairs(route))) {
    a.neighbours.push(b);
    b.neighbours.push(a);
  }
  const layers = [...d3.group(slots, slot => slot.layer)].sort((a, b) => a[0] - b[0]).map(entry => entry[1]);
  for (let sweep = 0; sweep < 8; ++sweep) layers.forEach(placeLayer);
  const left = d3.min(slots, slot => slot.x - slot.width / 2);
  for (const slot of slots) slot.x -= left;
  return { nodes, routes, width: d3.max(slots, slot => slot.x + slot.width / 2), height: stackLayers(layers) };
}
