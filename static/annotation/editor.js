// The protocol editor works without this. With it, the form is posted in the background as one types,
// and the page that comes back is merged into this one. The server alone knows what a protocol is.
"use strict";

{
  const PAUSE_MILLISECONDS = 250;
  const TIMEOUT_MILLISECONDS = 30000;
  const form = document.getElementById("editor");
  const source = document.getElementById("source");
  const frame = document.getElementById("sample");
  const byId = (id) => document.getElementById(id);

  // Buttons that were pressed and are not yet answered.
  const presses = [];
  // The field that the preview follows. Blank once a page has been chosen by hand.
  let field = "";
  let edits = 0;
  let mergedEdits = 0;
  let typedEdits = 0;
  // What was typed for an entry that the server has yet to add.
  let typedAhead = "";
  // A button for saving, which waits until the other buttons have had their effect.
  let waitingSave = null;
  let isAsking = false;
  let isLeaving = false;
  let timer;

  // Asking the server

  async function post(act) {
    const body = new URLSearchParams(new FormData(form));
    // Without the token in its body, the request counts as no sending of the form.
    const headers = { "X-CSRFToken": body.get("csrfmiddlewaretoken"), "X-Live": "1" };
    body.delete("csrfmiddlewaretoken");
    body.set("act", act);
    body.set("field", field);
    const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
    try {
      const response = await fetch(form.getAttribute("action"), { method: "POST", body, headers, signal });
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      return page.getElementById("editing") && page;
    } catch {
      return null;
    }
  }

  async function catchUp() {
    clearTimeout(timer);
    if (isAsking) return;
    isAsking = true;
    form.ariaBusy = "true";
    while (presses.length || mergedEdits !== edits) {
      const [sentEdits, press] = [edits, presses[0]];
      const page = await post(press ?? "update");
      byId("offline").hidden = Boolean(page);
      if (!page) {
        presses.length = 0;
        break;
      }
      showSample(page.getElementById("sample"));
      // The answer would undo what was typed meanwhile. The server keeps nothing, so ask again.
      if (edits !== sentEdits) continue;
      mergedEdits = edits;
      if (press) presses.shift();
      mergePage(page, press);
    }
    isAsking = false;
    form.ariaBusy = "false";
    if (waitingSave) form.requestSubmit(waitingSave);
  }

  function edited(delay = PAUSE_MILLISECONDS) {
    edits += 1;
    form.ariaBusy = "true";
    clearTimeout(timer);
    timer = setTimeout(catchUp, delay);
  }

  function press(act) {
    presses.push(act);
    catchUp();
  }

  // Merging

  function mergePage(page, pressed) {
    const focused = document.activeElement;
    const focus = page.getElementById("said").dataset.focus;
    const written = page.getElementById("source").value;
    const wasOnTab = byId("tab").value;
    merge(byId("editing"), page.getElementById("editing"), Boolean(pressed));
    if (source.value !== written && (pressed || wasOnTab !== "yaml")) {
      source.value = written;
      // forms.js keeps it in this browser until it is saved.
      source.dispatchEvent(new Event("change", { bubbles: true }));
    }
    if (!pressed) return;
    history.replaceState(null, "", `?tab=${byId("tab").value}`);
    if (byId("tab").value !== wasOnTab) scrollTo(0, 0);
    // Moving an entry takes the focus out of it. Someone who moved it from a field stays there.
    const staysInField = focused.isConnected && !focused.matches("button") && /^(up|down) /.test(pressed);
    (staysInField ? focused : byId(focus))?.focus();
    if (pressed.startsWith("add ")) typeAhead();
    selectWrongLine();
  }

  function typeAhead() {
    const [line, ...later] = typedAhead.split("\n");
    typedAhead = "";
    if (line) document.execCommand("insertText", false, line);
    if (!later.length || !document.activeElement.matches(".compact input")) return;
    typedAhead = later.join("\n");
    press(`add ${document.activeElement.closest("[data-entry]").id}`);
  }

  function merge(old, fresh, isPressed) {
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
      return;
    }
    if (old === frame) return;
    mergeAttributes(old, fresh, isPressed);
    if (old === source) return;
    const { value, checked } = fresh;
    if (!old.matches("textarea")) mergeChildren(old, fresh, isPressed);
    const isBeingTyped = old === document.activeElement && !old.matches("select");
    if (old.matches("input, textarea, select") && (isPressed || !isBeingTyped)) {
      if (old.value !== value) old.value = value;
      if (old.matches("input")) old.checked = checked;
    }
  }

  function mergeAttributes(old, fresh, isPressed) {
    for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
      const value = fresh.getAttribute(name);
      // What is unfolded is the researcher's choice. The server only unfolds, and only for a button.
      const isTheirs = name === "open" && (value === null || !isPressed);
      if (isTheirs || name === "autofocus" || value === old.getAttribute(name)) continue;
      if (name === "value" && old.matches("[type=text]")) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
  }

  // Nodes pair up by id, or else by order. One that stays is not moved, which would take its focus.
  function mergeChildren(old, fresh, isPressed) {
    const spare = [...old.childNodes];
    const pairs = [];
    for (const child of [...fresh.childNodes]) {
      const index = spare.findIndex((node) => node.nodeName === child.nodeName && node.id === child.id);
      pairs.push([index < 0 ? null : spare.splice(index, 1)[0], child]);
    }
    for (const node of spare) node.remove();
    let next = old.firstChild;
    for (const [kept, child] of pairs) {
      if (kept) merge(kept, child, isPressed);
      // Spaces are moved around the elements, never the elements around the spaces.
      while (kept?.nodeType === Node.ELEMENT_NODE && next !== kept && next.nodeType === Node.TEXT_NODE) {
        next = next.nextSibling;
      }
      if (kept && kept === next) next = next.nextSibling;
      else old.insertBefore(kept ?? child, next);
    }
  }

  function selectWrongLine() {
    if (!source.dataset.line) return;
    const lines = source.value.split("\n");
    const index = Math.min(source.dataset.line, lines.length) - 1;
    const start = lines.slice(0, index).reduce((length, line) => length + line.length + 1, 0);
    source.focus({ preventScroll: true });
    source.setSelectionRange(start, start + lines[index].length);
    source.scrollTop = (index - 4) * parseFloat(getComputedStyle(source).lineHeight);
  }

  // The annotator's page

  let shownMarkup = frame.srcdoc;

  // Swapping the body, as the page's own script does, neither flickers nor adds to the history.
  function showSample(fresh) {
    const { contentDocument: inner, contentWindow: view } = frame;
    const markup = fresh.getAttribute("srcdoc");
    const isNewPage = frame.dataset.page !== fresh.dataset.page;
    const isNewQuestion = isNewPage || frame.dataset.question !== fresh.dataset.question;
    if (!markup) return;
    Object.assign(frame.dataset, fresh.dataset);
    if (!view.prepare) {
      if (markup !== shownMarkup) frame.srcdoc = markup;
    } else if (markup !== shownMarkup) {
      const page = view.parse(markup);
      Object.assign(inner.documentElement, { lang: page.documentElement.lang, dir: page.documentElement.dir });
      inner.body.replaceWith(page.body);
      view.prepare();
      if (isNewPage) view.scrollTo(0, 0);
    }
    shownMarkup = markup;
    pointAtQuestion(isNewQuestion);
  }

  function pointAtQuestion(scrolls) {
    const { contentDocument: inner, contentWindow: view } = frame;
    const asked = inner.getElementById(`q-${frame.dataset.question}`)?.closest(".question");
    for (const question of inner.querySelectorAll(".question")) {
      question.style.outline = question === asked ? "2px dashed var(--accent)" : "";
      question.style.outlineOffset = "3px";
    }
    // Not scrollIntoView, which would scroll the editor too.
    const box = asked?.getBoundingClientRect();
    if (scrolls && box && (box.top < 0 || box.bottom > view.innerHeight)) {
      view.scrollBy(0, box.bottom - view.innerHeight * 0.85);
    }
  }

  function watchSample() {
    const inner = frame.contentDocument;
    // Ticking a word would post to the server.
    inner.addEventListener("change", (event) => event.target.closest(".mark") && event.stopPropagation(), true);
    inner.addEventListener("click", (event) => {
      if (!event.target.closest("button, a")) return;
      event.preventDefault();
      if (!event.target.closest(".primary")) return;
      byId("page").selectedIndex = (byId("page").selectedIndex + 1) % byId("page").length;
      field = "";
      edited(0);
    });
  }

  // What the researcher does

  form.addEventListener("input", ({ target }) => {
    if (target.name === "page") field = "";
    else field = target.closest("[data-field]")?.dataset.field ?? field;
    edited(target.matches("textarea, [type=text]") ? PAUSE_MILLISECONDS : 0);
    if (target.closest("[data-field]")) typedEdits = edits;
  });

  form.addEventListener("focusin", ({ target }) => {
    const entered = target.closest("[data-field]")?.dataset.field;
    if (!entered || entered === field || target.matches("button")) return;
    field = entered;
    edited();
  });

  form.addEventListener("submit", (event) => {
    const act = event.submitter?.name === "act" && event.submitter.value;
    waitingSave = !act && presses.length ? event.submitter : null;
    if (!act && !waitingSave) {
      isLeaving = true;
      return;
    }
    event.preventDefault();
    // forms.js would take it for a sending of the form.
    event.stopPropagation();
    if (waitingSave) return;
    if (act === "update") edited(0);
    else if (act !== "discard" || confirm("Discard all changes since the protocol was last saved?")) press(act);
  });

  form.addEventListener("keydown", (event) => {
    const entry = event.target.closest("[data-entry]");
    const verb = { ArrowUp: "up", ArrowDown: "down" }[event.key];
    const isTyping = (event.key.length === 1 || event.key === "Enter") && !event.ctrlKey && !event.metaKey;
    if (isTyping && presses.at(-1)?.startsWith("add ")) {
      event.preventDefault();
      typedAhead += event.key === "Enter" ? "\n" : event.key;
    } else if (entry && verb && event.altKey && !event.target.matches("select")) {
      // Not in a menu, which these keys open.
      event.preventDefault();
      press(`${verb} ${entry.id}`);
    } else if (event.key === "Enter" && !event.isComposing && event.target.matches(".compact input")) {
      event.preventDefault();
      const next = entry.nextElementSibling?.querySelector("input");
      if (next && !next.value) next.focus();
      else if (event.target.value) press(`add ${entry.id}`);
    }
  });

  // forms.js has put in a draft from this browser, or taken it out again. The fields must follow.
  function followSource() {
    edits += 1;
    press(`tab ${byId("tab").value}`);
  }

  addEventListener("beforeunload", (event) => {
    // What the server has not merged into the YAML is not in the browser's draft.
    if (typedEdits > mergedEdits && !isLeaving) event.preventDefault();
  });

  form.addEventListener("restored", followSource);
  frame.addEventListener("load", watchSample);
  watchSample();
  form.classList.add("is-scripted");
  if (innerWidth < 600) form.elements.width.value = "phone";
  if (source.value !== source.defaultValue) followSource();
  else selectWrongLine();
}
