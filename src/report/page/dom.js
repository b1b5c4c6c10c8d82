// Making elements. Strings only ever become text nodes and attribute values, so nothing is read as markup.
"use strict";

/** @typedef {Node | string | number | null | undefined | false | Child[]} Child */

/** @param {Child[]} children @returns {(Node | string)[]} */
const present = children => children.flat(Infinity).filter(child => child || child === 0);

/**
 * Functions among the attributes are listeners; null and false leave an attribute out.
 * @template {Element} T
 * @param {T} element @param {object} attributes @param {Child[]} children @returns {T}
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== null && value !== false) element.setAttribute(name, value);
  for (const child of present(children)) element.append(child);
  return element;
}

/** @param {string} tag @param {object} attributes @param {...Child} children */
const html = (tag, attributes = {}, ...children) => furnish(document.createElement(tag), attributes, children);

/** @param {string} tag @param {object} attributes @param {...Child} children */
const svg = (tag, attributes = {}, ...children) =>
  furnish(document.createElementNS(d3.namespaces.svg, tag), attributes, children);

/** @param {Element} element @param {...Child} children */
function fill(element, ...children) {
  element.replaceChildren();
  return furnish(element, {}, children);
}

/** @param {...(string | false)} names */
const classes = (...names) => present(names).join(" ");

/** @param {string} title @param {...Child} rest */
const cardHeading = (title, ...rest) => html("div", { class: "card-heading" }, html("h3", {}, title), rest);

/** Shows `children` beside a position in the window, or with none hides the tip. */
const showTip = (() => {
  const tip = document.body.appendChild(html("div", { id: "tip", hidden: "" }));
  return (/** @type {number} */ x, /** @type {number} */ y, /** @type {Child[]} */ ...children) => {
    tip.hidden = !fill(tip, children).hasChildNodes();
    tip.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${y + tip.offsetHeight + 20 > innerHeight ? y - tip.offsetHeight - 14 : y + 14}px`;
  };
})();
const hideTip = () => showTip(0, 0);

/** A button that copies the text of `block`. Where the browser refuses, the text is left selected.
 * @param {Element} block @param {string} what */
function copyButton(block, what) {
  const button = html("button", { "aria-label": `Copy ${what}`, click: copy }, "Copy");
  async function copy() {
    try {
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(block);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
  return button;
}
