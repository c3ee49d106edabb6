const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");

// Each pane opens at its root, or at its first edited line.
function scrollPanes() {
  for (const pane of all(".pane")) {
    const start = pane.querySelector("[data-start]");
    if (start) pane.scrollTop = start.offsetTop - pane.clientHeight / 3;
  }
}

function filter() {
  const query = search.value.trim().toLowerCase();
  const items = all("[data-searched]");
  for (const item of items) item.hidden = !item.textContent.toLowerCase().includes(query);
  for (const link of all("[data-follows]")) link.hidden = document.getElementById(link.dataset.follows).hidden;
  for (const list of all(".list")) {
    list.hidden = !list.querySelector("li:not([hidden])");
    list.open = query !== "";
  }
  const matches = items.filter((item) => !item.hidden).length;
  document.getElementById("matches").textContent = query && `${matches} ${matches === 1 ? "match" : "matches"}`;
  scrollPanes();
}

function move(by) {
  const findings = all(".finding:not([hidden])");
  const next = findings[Math.max(0, findings.indexOf(document.activeElement.closest(".finding")) + by)];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView();
}

function expand() {
  const values = all(".calls details", document.activeElement.closest(".finding") ?? document);
  const open = values.some((value) => !value.open);
  for (const value of values) value.open = open;
}

function switchTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

const keys = { j: () => move(1), k: () => move(-1), e: expand, t: switchTheme, "/": () => search.focus() };
document.addEventListener("keydown", (event) => {
  if (event.target === search) {
    if (event.key === "Enter") move(1);
    if (event.key === "Escape") search.blur();
  } else if (Object.hasOwn(keys, event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    keys[event.key]();
  }
});
search.addEventListener("input", filter);
document.getElementById("theme").addEventListener("click", switchTheme);
scrollPanes();
