// Keeps the live board current, and hides it the moment it can no longer be trusted.

const POLL_MS = 300;
const LOST_MS = 4000;
const board = document.getElementById("board");
const lost = document.getElementById("lost");
let heardMs = performance.now();
let shown = "";

const meaning = (node) => node.getAttribute?.("formaction");

// Changes only what differs, so that focus, a press on a button and pictures all survive an update.
function patch(current, wanted) {
  const nodes = [...wanted.childNodes];
  while (current.childNodes.length > nodes.length) current.lastChild.remove();
  nodes.forEach((node, index) => {
    const old = current.childNodes[index];
    if (!old) current.append(node);
    // A button that now means something else is a new button, and a press begun on the old one is void.
    else if (old.nodeName !== node.nodeName || meaning(old) !== meaning(node)) old.replaceWith(node);
    else if (node.nodeType !== Node.ELEMENT_NODE) old.data === node.data || (old.data = node.data);
    else {
      for (const name of old.getAttributeNames()) node.hasAttribute(name) || old.removeAttribute(name);
      for (const { name, value } of node.attributes) old.getAttribute(name) === value || old.setAttribute(name, value);
      patch(old, node);
    }
  });
}

async function poll() {
  try {
    const options = { headers: { Accept: "application/json" }, signal: AbortSignal.timeout(LOST_MS) };
    const response = await fetch(board.dataset.poll, options);
    if (response.status === 401) return location.reload();
    if (!response.ok) throw new Error(response.statusText);
    const { html, clock } = await response.json();
    if (html !== shown) {
      patch(board, Object.assign(document.createElement("template"), { innerHTML: html }).content);
      shown = html;
    }
    document.getElementById("clock").textContent = clock;
    heardMs = performance.now();
  } catch {
    // The watch below tells the operator.
  }
  watch();
  setTimeout(poll, POLL_MS);
}

function watch() {
  board.hidden = performance.now() - heardMs > LOST_MS;
  lost.hidden = !board.hidden;
}

setInterval(watch, 500);
poll();
