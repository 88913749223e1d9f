// Small comforts on the researcher's pages, all of which work without them.
"use strict";

for (const all of document.querySelectorAll("[data-all]")) {
  all.hidden = false;
  all.addEventListener("change", () => {
    for (const box of document.getElementsByName(all.dataset.all)) box.checked = all.checked;
  });
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).value);
    button.textContent = "Copied";
  });
}

// Select the line that an error is about.
for (const editor of document.querySelectorAll("textarea[data-line]")) {
  const lines = editor.value.split("\n");
  const index = Math.min(editor.dataset.line, lines.length) - 1;
  const start = lines.slice(0, index).reduce((length, line) => length + line.length + 1, 0);
  editor.focus({ preventScroll: true });
  editor.setSelectionRange(start, start + lines[index].length);
  editor.scrollTop = (index - 4) * parseFloat(getComputedStyle(editor).lineHeight);
}
