// For every form of the admin: what is typed stays in this browser until it has taken effect, and a
// double click presses once. The server's side is in partwise/forms/.
"use strict";

{
  const { user, method } = document.currentScript.dataset;
  const DRAFTS = "partwise.draft.";
  const MINE = `${DRAFTS}${user}.`;
  const KEEP_MILLISECONDS = 7 * 24 * 3600 * 1000;
  const SAVED_COOKIE = "partwise_saved";
  const SAVED_LENGTH = 16;
  const NEVER_KEPT = `[type=hidden], [type=password], [type=file], [type=submit], [readonly],
    [autocomplete=off], [type=checkbox][required]`;

  // A draft is {at, title, sent, changes}, and a change {id, was, now}. `was` is the value that the
  // change replaced. `sent` names the page that the form was last sent from.

  let storageFailed = false;

  function storedDrafts() {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(DRAFTS));
      return new Map(keys.map((key) => [key, JSON.parse(localStorage.getItem(key))]));
    } catch {
      return new Map();
    }
  }

  function store(key, draft) {
    try {
      if (draft?.changes.length) localStorage.setItem(key, JSON.stringify(draft));
      else localStorage.removeItem(key);
      storageFailed = false;
    } catch {
      storageFailed = Boolean(draft?.changes.length);
    }
  }

  function dropFinishedDrafts() {
    const saved = document.cookie.match(`${SAVED_COOKIE}=(\\w+)`)?.[1];
    for (const [key, draft] of storedDrafts()) {
      if (Date.now() - draft.at > KEEP_MILLISECONDS) {
        store(key, null);
      } else if (saved && draft.sent === saved) {
        store(key, { ...draft, sent: null, changes: draft.changes.filter((change) => change.unused) });
      }
    }
  }

  // Fields

  const isTick = (field) => field.type === "checkbox" || field.type === "radio";
  const isSelect = (field) => field.matches("select");
  const valuesOf = (options) => options.map((option) => option.value).join("\n");

  function valueOf(field) {
    if (isTick(field)) return field.checked;
    return isSelect(field) ? valuesOf([...field.selectedOptions]) : field.value;
  }

  function servedValueOf(field) {
    if (isTick(field)) return field.defaultChecked;
    if (!isSelect(field)) return field.defaultValue;
    const chosen = [...field.options].filter((option) => option.defaultSelected);
    return valuesOf(chosen.length || field.multiple ? chosen : [...field.options].slice(0, 1));
  }

  function setValue(field, value) {
    if (isTick(field)) field.checked = value;
    else if (!isSelect(field)) field.value = value;
    else for (const option of field.options) option.selected = value.split("\n").includes(option.value);
  }

  function fieldsOf(form) {
    const fields = new Map();
    const counts = new Map();
    for (const field of form.elements) {
      if (!field.name || !field.matches("input, textarea, select") || field.matches(NEVER_KEPT)) continue;
      counts.set(field.name, (counts.get(field.name) ?? 0) + 1);
      fields.set(`${field.name}=${isTick(field) ? field.value : counts.get(field.name)}`, field);
    }
    return fields;
  }

  // Notices

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  function unfold(inner) {
    for (let fold = inner.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  }

  function showNotice(form, look, words, choices, quoted = []) {
    const notice = element("div", `notice draft ${look}`);
    const buttons = element("div", "buttons");
    notice.setAttribute("role", "status");
    for (const [label, action] of choices) {
      const button = Object.assign(element("button", "button small", label), { type: "button" });
      button.addEventListener("click", () => {
        notice.remove();
        action();
      });
      buttons.append(button);
    }
    notice.append(element("span", "", words), buttons);
    for (const text of quoted) notice.append(Object.assign(element("pre", "typed", text), { tabIndex: 0, dir: "auto" }));
    form.prepend(notice);
    unfold(form);
  }

  // Drafts

  class Draft {
    constructor(form, fields, key) {
      Object.assign(this, { form, fields, key });
      // Where the page came back with errors, its values are unsaved too. This has those from before.
      this.earlier = new Map();
      // Changes that no longer fit the page. They stay until the researcher decides.
      this.held = [];
      this.touched = false;
      this.typedHere = false;
      // On Back, a browser would put old values into the fresh page, and a save would undo others' work.
      form.autocomplete = "off";
      for (const type of ["input", "change"]) {
        document.addEventListener(type, (event) => {
          if (event.target.form !== form) return;
          this.typedHere = true;
          this.save();
        });
      }
    }

    changes() {
      const changes = [];
      for (const [id, field] of this.fields) {
        const change = { id, was: this.earlier.get(id) ?? servedValueOf(field), now: valueOf(field) };
        if (change.now !== change.was) changes.push(change);
      }
      return [...this.held, ...changes];
    }

    save(sent = null, button = null) {
      const changes = this.changes();
      // A button that skips the checks, such as Accept beside a reason for excluding, uses no typed words.
      for (const change of changes) change.unused = button?.formNoValidate && typeof change.now === "string";
      store(this.key, { at: Date.now(), title: document.title, sent, changes });
      this.touched = true;
    }

    put(changes, side) {
      for (const change of changes) {
        const field = this.fields.get(change.id);
        if (!field) continue;
        setValue(field, change[side]);
        unfold(field);
      }
      if (changes.length) this.form.dispatchEvent(new Event("restored"));
    }

    restore(draft) {
      const shownAgain = method === "POST" && draft.sent;
      const fitting = [];
      for (const change of draft.changes) {
        const field = this.fields.get(change.id);
        const served = field && servedValueOf(field);
        if (served === change.was) fitting.push(change);
        else if (served === change.now && shownAgain) this.earlier.set(change.id, change.was);
        else if (served !== change.now && typeof change.now === "string") this.held.push(change);
      }
      this.put(fitting, "now");
      store(this.key, { ...draft, changes: this.changes() });
      this.touched = true;
      const when = new Date(draft.at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
      if (fitting.length) this.offerDiscarding(fitting, `What you entered here on ${when} is restored.`, draft.sent);
      if (this.held.length && !shownAgain) this.offerHeld(when);
    }

    offerDiscarding(restored, words, sent) {
      const discard = () => {
        this.put(restored, "was");
        this.save();
      };
      const state = sent ? "It was sent, but is not known to be saved." : "It is not saved yet.";
      showNotice(this.form, "", `${words} ${state}`, [["Discard it", discard]]);
    }

    offerHeld(when) {
      const settle = (changes) => () => {
        this.put(changes, "now");
        this.held = [];
        this.save();
      };
      const choices = [["Discard mine", settle([])]];
      if (this.held.every((change) => this.fields.has(change.id))) choices.unshift(["Use mine", settle(this.held)]);
      const words = `This has changed since you typed the following on ${when}, so yours is not filled in.`;
      showNotice(this.form, "warn", words, choices, this.held.map((change) => change.now));
    }
  }

  function keepDrafts() {
    const stored = storedDrafts();
    const drafts = [];
    for (const form of document.querySelectorAll("form[method=post]")) {
      const fields = fieldsOf(form);
      if (!fields.size) continue;
      // Not `form.action`, which a field of that name hides.
      const address = new URL(form.getAttribute("action") ?? "", location.href);
      const [first] = fields.values();
      let key = `${MINE}${address.pathname} ${form.dataset.draft ?? address.search} ${first.name}`;
      while (drafts.some((draft) => draft.key === key)) key += "+";
      drafts.push(new Draft(form, fields, key));
      if (stored.has(key)) drafts.at(-1).restore(stored.get(key));
    }
    return drafts;
  }

  // Whether the page may be logged out of. On a shared computer, drafts must not outlast that.
  function discardForLogout() {
    const mine = [...storedDrafts()].filter(([key]) => key.startsWith(MINE));
    const pages = [...new Set(mine.map(([, draft]) => draft.title.replace(" | Partwise", "")))];
    if (mine.length && !confirm(`Log out, and discard what is not saved on these pages?\n\n${pages.join("\n")}`)) return false;
    for (const [key] of mine) store(key, null);
    return true;
  }

  dropFinishedDrafts();
  const drafts = keepDrafts();
  let sending = false;
  let loggedOut = false;
  const logouts = new BroadcastChannel("partwise.logouts");
  logouts.addEventListener("message", () => (loggedOut = true));

  document.addEventListener("submit", (event) => {
    if (event.target.id === "log-out") {
      if (discardForLogout()) {
        loggedOut = true;
        logouts.postMessage(user);
      } else {
        event.preventDefault();
      }
      return;
    }
    sending = true;
    const page = event.target.elements.csrfmiddlewaretoken?.value.slice(0, SAVED_LENGTH);
    for (const draft of drafts) {
      if (draft.form === event.target) draft.save(page, event.submitter);
      else if (draft.touched) draft.save();
    }
  });

  // The second click may land on the next page, where it would accept a text unread or confirm a question.
  document.addEventListener("click", (event) => {
    const button = event.target.closest("button, input");
    if (event.detail > 1 && button?.type === "submit") event.preventDefault();
  });

  // Tabs of one page share its draft, so another may have replaced or removed what was typed here.
  addEventListener("pagehide", () => {
    if (sending || loggedOut) return;
    for (const draft of drafts) if (draft.typedHere && draft.changes().length) draft.save();
  });

  addEventListener("beforeunload", (event) => {
    if (storageFailed && !sending) event.preventDefault();
  });
}
