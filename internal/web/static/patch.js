// patch makes an element like a fresh copy of it, and touches only what differs,
// so that focus, selected text and open cards survive. Children with an id are
// matched by it, the others by position.
export function patch(current, fresh) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== fresh.nodeValue) current.nodeValue = fresh.nodeValue;
    return;
  }
  patchAttributes(current, fresh);
  patchChildren(current, fresh);
}

function patchAttributes(current, fresh) {
  for (const name of current.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) current.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  }
}

function patchChildren(current, fresh) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  const byID = new Map();
  for (const child of [...current.children]) {
    if (child.id && wanted.has(child.id)) byID.set(child.id, child);
    else if (child.id) child.remove();
  }

  let next = current.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = child.id ? byID.get(child.id) : !next?.id && next?.nodeName === child.nodeName && next;
    if (match && match === next) next = next.nextSibling;
    else current.insertBefore(match || child, next);
    if (match) patch(match, child);
  }
  while (next) {
    const extra = next;
    next = next.nextSibling;
    extra.remove();
  }
}
