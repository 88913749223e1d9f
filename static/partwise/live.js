// Keeps an element fresh. Give it an id and data-live="SECONDS"; once the page comes without that, it is loaded whole.
"use strict";

const LIVE_PATIENCE_MILLISECONDS = 15_000;

// A button that now does something else is another button, and must not inherit the focus.
function isSameKind(old, fresh) {
  if (old.nodeName !== fresh.nodeName) return false;
  return old.nodeName !== "BUTTON" || (old.name === fresh.name && old.value === fresh.value);
}

// Changes in place only what differs, so that the focus, selections and open folds stay.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!isSameKind(old, fresh)) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || old.getAttribute(name) === fresh.getAttribute(name)) continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  const focused = olds.find((child) => child.contains(document.activeElement));
  const twin = focused && twinOf(focused, freshes);
  if (twin && olds.length !== freshes.length) {
    // Something has come or gone beside the focus, so places no longer match.
    for (const child of olds) if (child !== focused) child.remove();
    focused.before(...freshes.slice(0, freshes.indexOf(twin)));
    focused.after(...freshes.slice(freshes.indexOf(twin) + 1));
    return update(focused, twin);
  }
  freshes.forEach((child, index) => (olds[index] ? update(olds[index], child) : old.append(child)));
  for (const child of olds.slice(freshes.length)) child.remove();
}

// The fresh node that holds the link or button which has the focus.
function twinOf(focused, freshes) {
  const active = document.activeElement;
  const isLike = (node) => isSameKind(active, node) && node.getAttribute("href") === active.getAttribute("href");
  const holdsLike = (node) => isLike(node) || [...node.querySelectorAll(active.localName)].some(isLike);
  return freshes.find((node) => node.nodeName === focused.nodeName && holdsLike(node));
}

// Returns why the element could not be updated, or nothing.
async function refresh(element) {
  let response, html;
  try {
    const signal = AbortSignal.timeout(LIVE_PATIENCE_MILLISECONDS);
    response = await fetch(location.href, { headers: { "X-Live": "1" }, signal });
    html = await response.text();
  } catch {
    return "The server cannot be reached. Trying again.";
  }
  if (response.status === 404) return "It no longer exists, or you may no longer see it.";
  if (!response.ok) return "The server answers with an error. Trying again.";
  const page = new DOMParser().parseFromString(html, "text/html");
  if (page.getElementById("login-form")) return "Your login has ended. Reload the page to log in.";
  const fresh = page.getElementById(element.id);
  if (fresh?.dataset.live) return update(element, fresh);
  delete element.dataset.live;
  location.replace(response.url);
}

async function keepFresh(element) {
  const notice = Object.assign(document.createElement("p"), { className: "notice warn" });
  notice.setAttribute("role", "alert");
  let updated = new Date();
  while (element.dataset.live) {
    await new Promise((resume) => setTimeout(resume, element.dataset.live * 1000));
    if (document.hidden) {
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    }
    const problem = await refresh(element);
    element.classList.toggle("stale", Boolean(problem));
    if (problem) {
      const words = `Out of date: last updated at ${updated.toLocaleTimeString("en-GB")}. ${problem}`;
      if (notice.textContent !== words) notice.textContent = words;
      if (!notice.isConnected) element.before(notice);
    } else {
      updated = new Date();
      notice.remove();
    }
  }
}

document.querySelectorAll("[data-live]").forEach(keepFresh);
