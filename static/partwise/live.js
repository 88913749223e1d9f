// Keeps an element fresh. Give it an id and data-live="SECONDS"; once the page comes without that, it is loaded whole.
"use strict";

function keepFresh(element) {
  setTimeout(async () => {
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    if (response?.ok) {
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById(element.id);
      if (!fresh?.dataset.live) return location.replace(response.url);
      if (!element.contains(document.activeElement)) element.replaceChildren(...fresh.childNodes);
    }
    keepFresh(element);
  }, element.dataset.live * 1000);
}

document.querySelectorAll("[data-live]").forEach(keepFresh);
