// The upload: the preview follows each choice, and files past a limit are refused before they are sent.
"use strict";

const MOST_FILES = 90;
const upload = document.getElementById("upload");
const progress = document.getElementById("progress");
let asking = null;

for (const input of upload.querySelectorAll("input[data-most]")) {
  input.addEventListener("change", () => {
    const large = [...input.files].find((file) => file.size > input.dataset.most);
    let problem = "";
    if (large) problem = `${large.name} is larger than the limit of ${input.dataset.most / 1e6} MB.`;
    if (input.files.length > MOST_FILES) problem = `Put more than ${MOST_FILES} files into one zip file.`;
    input.setCustomValidity(problem);
    input.reportValidity();
  });
}

upload.elements.files.addEventListener("change", ({ target }) => {
  const corpus = upload.elements.corpus;
  if (!corpus.value && target.files.length) corpus.value = target.files[0].name.replace(/\.\w+$/, "").slice(0, 100);
});

function renew(page) {
  const focused = document.activeElement.id;
  const unfolded = document.getElementById("unusual")?.open;
  const scrolled = upload.querySelector(".speakers")?.scrollTop;
  for (const region of upload.querySelectorAll("[data-follows]")) {
    region.replaceChildren(...page.getElementById(region.id).childNodes);
  }
  // Errors that the last whole page put beside other fields are out of date.
  for (const errors of upload.querySelectorAll(".errorlist")) {
    if (!errors.closest("[data-follows]")) errors.remove();
  }
  for (const errors of page.querySelectorAll("#upload .errorlist")) {
    const field = document.getElementById(errors.id.replace(/_error$/, ""));
    field?.before(errors);
    field?.closest("details")?.setAttribute("open", "");
  }
  if (unfolded) document.getElementById("unusual").open = true;
  if (scrolled) upload.querySelector(".speakers")?.scrollTo(0, scrolled);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

async function follow() {
  asking?.abort();
  asking = new AbortController();
  const body = new FormData(upload);
  for (const input of upload.querySelectorAll("[type=file]")) body.delete(input.name);
  body.delete("remove");
  progress.textContent = "Updating…";
  try {
    const response = await fetch(location.href, { method: "POST", body, signal: asking.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // Another corpus's settings, or a login that has ended, take a whole page.
    if (page.querySelector("#upload [name=recalled]")?.value !== upload.elements.recalled.value) {
      return upload.requestSubmit(upload.querySelector("[name=preview]"));
    }
    renew(page);
    progress.textContent = "Updated.";
  } catch (error) {
    if (error.name !== "AbortError") progress.textContent = "Not updated: the server did not answer.";
  }
}

upload.addEventListener("change", ({ target }) => {
  const needsWholePage = target.type === "file" || ["remove", "corpus"].includes(target.name);
  if ("hasFiles" in upload.dataset && !needsWholePage) follow();
});
upload.addEventListener("submit", () => asking?.abort());
