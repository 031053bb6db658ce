// Every view works without this script. It adds local times, keys, the report's filter and live progress.
"use strict";
const main = document.querySelector("main");
const all = (selector) => [...main.querySelectorAll(selector)];

function localTimes() {
  for (const time of all("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}
localTimes();

addEventListener("keydown", (event) => {
  if (event.ctrlKey && !event.altKey || event.metaKey || event.target.matches("input:not([type=radio]), select")) return;
  const selector = { "/": "[type=search]", "[": "[rel=prev]", "]": "[rel=next]" }[event.key];
  const target = selector && main.querySelector(selector);
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.click();
});

for (const input of all("[data-filter]")) {
  input.parentElement.hidden = false;
  input.addEventListener("input", () => {
    for (const failure of input.closest("section").querySelectorAll("details")) {
      failure.hidden = !failure.textContent.toLowerCase().includes(input.value.toLowerCase());
    }
  });
}

// redraw keeps what the reader has opened, chosen, scrolled and focused.
function redraw(fresh) {
  const controls = () => {
    const seen = {};
    return new Map(all("a[href], summary, details, input, button, .scroll").map((element) => {
      const name = [element.tagName, element.getAttribute("href"), element.name, element.value].join();
      return [name + (seen[name] = (seen[name] ?? 0) + 1), element];
    }));
  };
  const states = [...controls()].map(([key, old]) => [key, old === document.activeElement, { open: old.open, checked: old.checked, scrollLeft: old.scrollLeft, scrollTop: old.scrollTop }]);
  main.replaceChildren(...fresh.childNodes);
  main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
  const now = controls();
  for (const [key, focused, state] of states) {
    if (now.has(key)) Object.assign(now.get(key), state);
    if (focused) now.get(key)?.focus({ preventScroll: true });
  }
  localTimes();
}

(async () => {
  while (main.hasAttribute("data-live")) {
    await new Promise((wake) => setTimeout(wake, 1500));
    if (document.hidden) continue;
    const reply = await fetch(location.origin + location.pathname + location.search).catch(() => null);
    const text = reply?.ok && await reply.text().catch(() => null);
    document.getElementById("connection").textContent = text ? "" : "No answer from the server; trying again";
    if (!text || !getSelection().isCollapsed || document.activeElement.matches("[type=search]")) continue;
    const fresh = new DOMParser().parseFromString(text, "text/html");
    document.title = fresh.title;
    redraw(fresh.querySelector("main"));
  }
})();
