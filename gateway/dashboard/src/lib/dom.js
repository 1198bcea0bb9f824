// A small virtual DOM. Text only ever becomes text nodes, and a redraw touches only what differs, so that the focus,
// the caret and the scroll position stay where they are.

/** @typedef {VNode | string | number | boolean | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/**
 * Attributes, and: `key`, an identity among siblings; `on…`, handlers; `vars`, CSS variables; `mount`, called with
 * the element once it is in the document.
 * @typedef {Record<string, any>} Props
 */

const TEXT = "#text";
const SVG_TAGS = new Set(["svg", "path"]);
const LIVE_PROPERTIES = ["value", "checked"];
/** Bidirectional controls and invisible tag characters. Three flags are made of tags, and are matched first to be spared. */
const HIDDEN_CHARACTERS = /(\p{RGI_Emoji_Tag_Sequence})|[\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gv;

export class VNode {
  /** @type {any} */
  element = null;
  /** @type {Map<string, VNode>} */
  children = new Map();

  /** @param {string} selector @param {Props} props */
  constructor(selector, props) {
    this.selector = selector;
    this.props = props;
  }
}

/**
 * @param {string} selector A tag and its classes, such as `button.primary`.
 * @param {Props | Child} [first]
 * @param {...Child} rest
 */
export function h(selector, first, ...rest) {
  const hasProps = typeof first === "object" && first?.constructor === Object;
  const node = new VNode(selector, hasProps ? /** @type {Props} */ (first) : {});
  adopt(node, hasProps ? rest : [/** @type {Child} */ (first), ...rest], "");
  return node;
}

/**
 * Keys each child by its place in the source, so that one which comes and goes does not shift the others.
 * @param {VNode} parent @param {Children} children @param {string} path
 */
function adopt(parent, children, path) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) return adopt(parent, child, `${path}${index}.`);
    if (child === null || child === undefined || child === "" || typeof child === "boolean") return;
    const node = child instanceof VNode ? child : new VNode(TEXT, { text: showControls(String(child)) });
    parent.children.set(`${path}${node.props.key ?? index} ${node.selector}`, node);
  });
}

/** Spells out the controls that would make text read differently from how it is stored. @param {string} text */
export function showControls(text) {
  return text.replace(HIDDEN_CHARACTERS, (control, flag) => flag ?? `[U+${control.codePointAt(0)?.toString(16).toUpperCase()}]`);
}

/** @param {VNode} node @param {VNode | undefined} old @param {VNode[]} mounted */
function patch(node, old, mounted) {
  if (node.selector === TEXT) {
    node.element = old?.element ?? document.createTextNode("");
    if (node.props.text !== old?.props.text) node.element.data = node.props.text;
    return;
  }
  const [tag, ...classes] = node.selector.split(".");
  node.element = old?.element ??
    (SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag));
  node.props = { ...node.props, class: [...classes, node.props.class].filter(Boolean).join(" ") || null };
  for (const name of Object.keys({ ...old?.props, ...node.props })) {
    if (node.props[name] !== old?.props[name]) setProp(node.element, name, node.props[name]);
  }
  patchChildren(node, old, mounted);
  // After the children, since a select takes only a value that one of its options has.
  for (const name of LIVE_PROPERTIES) {
    const stale = name in node.props && (!old || node.element[name] !== node.props[name]);
    if (stale) node.element[name] = node.props[name];
  }
  if (!old && node.props.mount) mounted.push(node);
}

/** @param {any} element @param {string} name @param {any} value */
function setProp(element, name, value) {
  if (name === "key" || name === "mount" || LIVE_PROPERTIES.includes(name)) return;
  if (name.startsWith("on")) element[name] = value;
  else if (name === "vars") Object.entries(value ?? {}).forEach(([key, to]) => element.style.setProperty(`--${key}`, to));
  else if (value === null || value === undefined) element.removeAttribute(name);
  else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
  else element.setAttribute(name, value);
}

/** @param {VNode} node @param {VNode | undefined} old @param {VNode[]} mounted */
function patchChildren(node, old, mounted) {
  for (const [key, child] of old?.children ?? []) {
    if (!node.children.has(key)) child.element.remove();
  }
  let next = node.element.firstChild;
  for (const [key, child] of node.children) {
    patch(child, old?.children.get(key), mounted);
    // Step over a node that goes further down, in place of moving every other one up past it.
    if (child.element === next?.nextSibling) next = child.element;
    if (child.element === next) next = next.nextSibling;
    else node.element.insertBefore(child.element, next);
  }
}

let draw = () => {};
let scheduled = false;

/** Draws `view` into `element`, now and on each redraw. @param {Element} element @param {() => Child} view */
export function attach(element, view) {
  /** @type {VNode | undefined} */
  let shown;
  draw = () => {
    const root = Object.assign(h("div", view()), { element });
    /** @type {VNode[]} */
    const mounted = [];
    const focused = /** @type {HTMLElement | null} */ (document.activeElement);
    patchChildren(root, shown, mounted);
    shown = root;
    // A node that is moved loses the focus.
    if (focused !== document.activeElement) focused?.focus({ preventScroll: true });
    for (const node of mounted) node.props.mount(node.element);
  };
  draw();
}

/** Moves the focus, once the drawing that was asked for is done. @param {string} selector */
export function focusAfterDraw(selector) {
  redraw();
  queueMicrotask(() => /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus());
}

/** Draws once the running code is done, however often it asks. */
export function redraw() {
  if (scheduled) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    draw();
  });
}
