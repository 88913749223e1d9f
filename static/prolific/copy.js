// Buttons that copy a field. They stay hidden where the browser allows no copying.
"use strict";

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    button.textContent = await navigator.clipboard.writeText(field.value).then(() => "Copied", () => "Copy it by hand");
  });
}
