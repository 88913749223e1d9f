// Improves pages that work without it: saving in the background, keys, marking, and the reading countdown.
"use strict";

const SAVE_TIMEOUT = 30000;
// Keys are ignored for this many milliseconds after a page appears. The style sheet does the same for taps.
const SETTLING = 300;
let shownAt = 0;
const find = (selector) => document.querySelector(selector);
// The style sheet needs the newest part's height to pin its end on a phone.
const heights = new ResizeObserver(([{ target }]) => target.style.setProperty("--height", `${target.offsetHeight}px`));

function prepare() {
  shownAt = performance.now();
  const newest = find(".step:not(.confidence, .mark) .newest");
  heights.disconnect();
  if (newest) {
    newest.classList.add("measured");
    heights.observe(newest);
  }
  find(".keys")?.removeAttribute("hidden");
  document.querySelectorAll(".slider").forEach(showSlider);
  // With later parts in view, the text's box would otherwise start at its end.
  if (find(".later")) find(".newest").scrollIntoView({ block: "nearest" });
  const start = find("[data-wait]");
  if (start) countDown(start, find("[data-countdown]"), Date.now() + start.dataset.wait * 1000);
}

// The number field holds the answer. The range input only follows it, or writes to it when it is used.
function showSlider(slider) {
  const [range, number] = slider.querySelectorAll("input");
  range.hidden = false;
  if (number.value) range.value = number.value;
  range.ariaValueText = number.value ? null : "–";
  slider.classList.toggle("unset", !number.value);
  slider.classList.toggle("moved", slider.matches(".prefilled") && number.value !== number.dataset.start);
}

function useSlider({ target }) {
  const slider = target.closest(".slider");
  if (!slider) return;
  if (target.type === "range") slider.querySelector("[type=number]").value = target.value;
  showSlider(slider);
}

function countDown(button, note, until) {
  const seconds = Math.ceil((until - Date.now()) / 1000);
  button.disabled = seconds > 0;
  note.hidden = seconds <= 0;
  note.querySelector("span").textContent = seconds;
  if (seconds > 0) setTimeout(countDown, 250, button, note, until);
}

// Returns the server's page. After a failure it returns nothing, and the choices stay on screen.
async function send(form, name, value) {
  const body = new URLSearchParams(new FormData(form));
  if (name) body.append(name, value);
  const address = form.getAttribute("action");
  try {
    const response = await fetch(address, { method: "POST", body, signal: AbortSignal.timeout?.(SAVE_TIMEOUT) });
    if (response.status === 403) await renewToken(form, address);
    if (!response.ok) throw new Error(response.statusText);
    return parse(await response.text());
  } catch {
    find("[data-unsaved]").hidden = false;
    find("[data-unsaved]").scrollIntoView({ block: "nearest" });
  }
}

// A page's requests go one after another, so that an older set of ticks never overwrites a newer one.
let requests = Promise.resolve();
function inTurn(form, request) {
  requests = requests.then(() => form.isConnected && request()).catch(reportError);
}

function save(form) {
  form.setAttribute("aria-busy", "true");
  inTurn(form, async () => {
    const page = await send(form);
    if (page) show(page);
    else form.removeAttribute("aria-busy");
  });
}

// The server groups the ticked words into people and keeps them, so the list on screen is what is stored.
function updateMarks(form, edit = "") {
  inTurn(form, async () => {
    const sentTicks = new Set(new FormData(form).getAll("word"));
    const page = await send(form, "edit", edit);
    if (!page) return;
    const list = page.querySelector("[data-marked]");
    if (!list || page.querySelector("[data-not-stored], .errors:not([hidden])")) return show(page);
    find("[data-unsaved]").hidden = true;
    form.elements.step.value = page.querySelector("[name=step]").value;
    const hadFocus = find("[data-marked]").contains(document.activeElement);
    find("[data-marked]").replaceChildren(...list.childNodes);
    if (hadFocus) (find("[data-marked] :is(button, summary)") ?? find(".primary")).focus();
    if (edit) settleAgain(form);
    // Only the words that the button changed: others may have been ticked since the request left.
    for (const word of edit ? page.querySelectorAll("[name=word]") : []) {
      const shown = form.querySelector(`[name=word][value="${word.value}"]`);
      if (word.checked !== sentTicks.has(word.value)) shown.checked = word.checked;
    }
  });
}

// The list has moved, so a second press would land on someone else's button, or on Next.
function settleAgain(form) {
  shownAt = performance.now();
  form.animate({ pointerEvents: ["none", "none"] }, SETTLING);
}

// The cookie was deleted or replaced. With a fresh token, the next try can succeed.
async function renewToken(form, address) {
  const field = "[name=csrfmiddlewaretoken]";
  const page = parse(await (await fetch(address)).text());
  form.querySelector(field).value = page.querySelector(field).value;
}

function parse(html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  page.querySelector("noscript")?.remove();
  return page;
}

function show(page) {
  document.title = page.title;
  document.body.replaceWith(page.body);
  history.replaceState(null, "", location.pathname + location.search);
  prepare();
  scrollTo(0, 0);
  const target = find("[autofocus]") ?? find("h1");
  target.focus({ preventScroll: true });
  // On a phone, bring the newest part and the first question up, and leave a little of what came before.
  const { top, bottom } = target.getBoundingClientRect();
  const stacked = find(".step .story") && getComputedStyle(find(".story")).display === "contents";
  if (stacked && bottom > innerHeight * 0.6) scrollTo(0, top - innerHeight * (target.matches(".errors") ? 0.42 : 0.1));
}

// A digit answers the question in focus, or else the first, and moves on to the next.
function answer(digit) {
  const questions = [...document.querySelectorAll("fieldset.question")];
  const question = document.activeElement.closest("fieldset.question") ?? questions[0];
  if (question?.matches(".slider")) {
    // The digit goes on into the number field.
    const number = question.querySelector("[type=number]");
    if (number !== document.activeElement) {
      number.focus();
      number.select();
    }
    return;
  }
  const inputs = [...(question?.querySelectorAll("input") ?? [])];
  const input = question?.matches(".scale") ? inputs.find((one) => one.value === digit) : inputs[(+digit + 9) % 10];
  if (!input) return;
  input.click();
  const next = input.type === "radio" && questions[questions.indexOf(question) + 1];
  (next ? (next.querySelector(":checked") ?? next.querySelector("input")) : input).focus();
}

// Enter never passes over pre-filled answers that are further down than the screen reaches.
function goOn() {
  const last = [...document.querySelectorAll(".prefilled")].pop();
  if (last && last.getBoundingClientRect().top > innerHeight - 16) scrollBy(0, innerHeight * 0.55);
  else find("[data-swap] .primary").click();
}

function moveAlongWords(word, key) {
  const words = [...document.getElementsByName("word")];
  const forwards = word.closest("[dir]").dir === "rtl" ? "ArrowLeft" : "ArrowRight";
  words[words.indexOf(word) + (key === forwards ? 1 : -1)]?.focus();
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (!form.matches("[data-swap]")) return;
  event.preventDefault();
  if (form.matches("[aria-busy]")) return;
  if (submitter?.name === "edit") updateMarks(form, submitter.value);
  else save(form);
});

document.addEventListener("input", useSlider);

// A click where the unseen thumb rests is no "input", and on an iPhone a tap beside the thumb does nothing at all.
document.addEventListener("pointerup", (event) => {
  const range = event.target;
  if (range.type !== "range") return;
  if (event.pointerType === "touch") {
    const { left, width } = range.getBoundingClientRect();
    const thumb = 1.75 * parseFloat(getComputedStyle(document.documentElement).fontSize);
    const along = (event.clientX - left - thumb / 2) / (width - thumb);
    range.value = +range.min + (range.matches(":dir(rtl)") ? 1 - along : along) * (range.max - range.min);
  }
  useSlider(event);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".mark [type=checkbox]")) updateMarks(target.form);
  if (!target.matches(".multiple :checked")) return;
  // An option such as "none of these" goes with no other.
  const rivals = target.matches("[data-alone]") ? ":checked" : "[data-alone]";
  for (const rival of target.closest("fieldset").querySelectorAll(rivals)) rival.checked = rival === target;
});

// The system's double click can be slower than the time that a page takes to settle.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-swap] :is(.primary, [name=edit])")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !find("[data-swap]") || target.matches("textarea")) return;
  const isDigit = /^\d$/.test(key);
  const acts = key === "Enter" || isDigit || (key === " " && target.matches("button, input"));
  if (acts && (event.repeat || event.timeStamp < shownAt + SETTLING)) {
    event.preventDefault();
  } else if (key === "Enter" && !target.matches("a, button, summary")) {
    event.preventDefault();
    if (target.matches(".mark [type=checkbox]")) target.click();
    else goOn();
  } else if (isDigit) {
    answer(key);
  } else if (target.name === "word" && (key === "ArrowLeft" || key === "ArrowRight")) {
    moveAlongWords(target, key);
  }
});

prepare();
