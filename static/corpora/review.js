// Keys for the review queue. They work while the focus is inside it, and each does what a button on the page does.
"use strict";

const review = document.getElementById("review");
const parts = [...review.querySelectorAll(".parts > li")];
let selected = review.querySelector(".selected");
let leaving = false;
// A page's clock starts with the press that asked for it. A second press this soon was meant for the text before.
const DOUBLE_PRESS_MILLISECONDS = 300;

function select(part) {
  selected?.classList.remove("selected");
  selected = part;
  selected.classList.add("selected");
}

function move(step) {
  parts[parts.indexOf(selected) + step]?.focus();
}

function edit() {
  const editor = selected?.querySelector("details");
  if (!editor) return;
  editor.open = true;
  editor.querySelector("textarea").focus();
}

function save(box) {
  review.requestSubmit(box.closest("details").querySelector("[name=save]"));
}

function split(box) {
  let at = box.selectionStart;
  // A dialogue splits between messages: before the cursor's message if it is at its start, otherwise after it.
  if (review.dataset.kind === "dialogue" && box.value[at - 1] !== "\n") at = `${box.value}\n`.indexOf("\n", at);
  box.setRangeText("\n\n", at, at);
  save(box);
}

function stopTyping(field) {
  field.value = field.dataset.stored ?? "";
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.closest("details")?.removeAttribute("open");
  (selected ?? review).focus();
}

function whileTyping(event, field) {
  if (event.key === "Escape") return () => stopTyping(field);
  if (event.key === "Enter" && field.matches("textarea")) return () => (event.shiftKey ? split(field) : save(field));
}

function whileReading(event) {
  const key = event.key.toLowerCase();
  const control = [...review.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (control?.matches("input")) return () => control.focus();
  if (control) return () => performance.now() > DOUBLE_PRESS_MILLISECONDS && control.click();
  if (key === "j" || key === "k") return () => move(key === "j" ? 1 : -1);
  if (key === "e") return edit;
  if (key === "m") return () => selected?.querySelector("[name=merge]")?.click();
}

review.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const action = event.target.matches("input, textarea") ? whileTyping(event, event.target) : whileReading(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not decide on texts that nobody has read.
  if (!leaving && (!event.repeat || "jk".includes(event.key))) action();
});

review.addEventListener("submit", () => {
  leaving = true;
  setTimeout(() => (leaving = false), 3000);
});
addEventListener("pageshow", () => (leaving = false));

for (const part of parts) part.addEventListener("focusin", () => select(part));
for (const editor of review.querySelectorAll(".parts details")) {
  const box = editor.querySelector("textarea");
  editor.querySelector("[data-split]")?.addEventListener("click", () => split(box));
  editor.querySelector("[data-cancel]").addEventListener("click", () => stopTyping(box));
  editor.querySelector("summary").addEventListener("click", (event) => {
    event.preventDefault();
    select(editor.closest("li"));
    edit();
  });
}
for (const element of review.querySelectorAll("[data-split], [data-cancel], .review-keys")) element.hidden = false;
(review.querySelector(".parts [open] textarea") ?? selected ?? review).focus();
