// Improves pages that work without it: saving in the background, number keys, and the reading countdown.
"use strict";

const SAVE_TIMEOUT = 30000;
const find = (selector) => document.querySelector(selector);
// The style sheet needs the newest part's height to pin its end on a phone.
const heights = new ResizeObserver(([{ target }]) => target.style.setProperty("--height", `${target.offsetHeight}px`));

function prepare() {
  const newest = find(".step:not(.confidence, .mark) .newest");
  heights.disconnect();
  if (newest) {
    newest.classList.add("measured");
    heights.observe(newest);
  }
  find(".keys")?.removeAttribute("hidden");
  const start = find("[data-wait]");
  if (start) countDown(start, find("[data-countdown]"), Date.now() + start.dataset.wait * 1000);
}

function countDown(button, note, until) {
  const seconds = Math.ceil((until - Date.now()) / 1000);
  button.disabled = seconds > 0;
  note.hidden = seconds <= 0;
  note.querySelector("span").textContent = seconds;
  if (seconds > 0) setTimeout(countDown, 250, button, note, until);
}

// The page is replaced only once the server has answered, so a failed save leaves the choices on screen.
async function save(form, submitter) {
  const body = new URLSearchParams(new FormData(form));
  if (submitter?.name) body.append(submitter.name, submitter.value);
  const address = form.getAttribute("action");
  form.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(address, { method: "POST", body, signal: AbortSignal.timeout?.(SAVE_TIMEOUT) });
    if (response.status === 403) await renewToken(form, address);
    if (!response.ok) throw new Error(response.statusText);
    show(parse(await response.text()));
  } catch {
    form.removeAttribute("aria-busy");
    find("[data-unsaved]").hidden = false;
    find("[data-unsaved]").scrollIntoView({ block: "nearest" });
  }
}

// The cookie was deleted or replaced. With a fresh token, the next try can succeed.
async function renewToken(form, address) {
  const field = "[name=csrfmiddlewaretoken]";
  const page = parse(await (await fetch(address)).text());
  form.querySelector(field).value = page.querySelector(field).value;
}

function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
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
  const inputs = [...(question?.querySelectorAll("input") ?? [])];
  const input = question?.matches(".scale") ? inputs.find((one) => one.value === digit) : inputs[(+digit + 9) % 10];
  if (!input) return;
  input.click();
  const next = input.type === "radio" && questions[questions.indexOf(question) + 1];
  (next ? (next.querySelector(":checked") ?? next.querySelector("input")) : input).focus();
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-swap]")) return;
  event.preventDefault();
  if (!form.matches("[aria-busy]")) save(form, event.submitter);
});

// The second click of a double click could land on the next page, whose answers are already filled in.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-swap] button")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !find("[data-swap]") || target.matches("textarea")) return;
  const isDigit = /^\d$/.test(key);
  if (event.repeat && (key === "Enter" || isDigit || (key === " " && target.matches("button")))) {
    event.preventDefault();
  } else if (key === "Enter" && !target.matches("a, button")) {
    event.preventDefault();
    find("[data-swap] .primary").click();
  } else if (isDigit) {
    answer(key);
  } else if (target.name === "word" && (key === "ArrowLeft" || key === "ArrowRight")) {
    const words = [...document.getElementsByName("word")];
    words[words.indexOf(target) + (key === "ArrowLeft" ? -1 : 1)]?.focus();
  }
});

prepare();
