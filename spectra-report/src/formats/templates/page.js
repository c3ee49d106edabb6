// Addresses, the search, the keys and the theme.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");
const isFolded = (part) => Boolean(part.closest("details:not([open])"));
// As the templates write one.
const segment = (text) => encodeURIComponent(text).replaceAll("%3A", ":");

function highlight(within, query) {
  for (const mark of all("mark", within)) mark.replaceWith(mark.textContent);
  within.normalize();
  const walker = document.createTreeWalker(within, NodeFilter.SHOW_TEXT), texts = [];
  while (query && walker.nextNode()) texts.push(walker.currentNode);
  for (let text of texts.filter((each) => !each.parentElement.closest("svg"))) {
    for (let at; (at = text.data.toLowerCase().indexOf(query)) >= 0 && at + query.length <= text.length; ) {
      const match = text.splitText(at), mark = element("mark");
      text = match.splitText(query.length);
      match.replaceWith(mark);
      mark.append(match);
    }
  }
}

function unfoldAround(part) {
  for (let outer = part; outer; outer = outer.parentElement) {
    outer.hidden = false;
    if (outer.matches("details") && outer !== part) outer.open = true;
  }
}

// Each source opens at the lines to blame, or else at its first edit.
function scrollSources() {
  for (const pane of all(".finding .pane:has(.source)")) {
    const start = pane.querySelector(".marked") ?? pane.querySelector(".base, .new");
    if (start) pane.scrollTop = start.offsetTop - pane.clientHeight / 3;
  }
}

// A call is `#call/TEST/FUNCTION/N` for the function's Nth call, or `#call/TEST/NUMBER`.
async function follow() {
  const address = location.hash.slice(1), [kind, test, name, nth] = address.split("/");
  if (kind === "call") {
    const mounts = all(".calls").filter((mount) => mount.dataset.test === test);
    const mount = mounts.find((each) => each.contains(document.activeElement)) ?? mounts[0];
    if (!mount) return;
    unfoldAround(mount);
    const view = await View.of(mount), { tree } = view, path = decodeURIComponent(name);
    const [id] = tree.first(1, (each) => (nth ? tree.nth[each] === Number(nth) && tree.path(each) === path : each === Number(name)));
    if (id !== undefined) await view.goTo(id);
  } else if (address && document.getElementById(address)) {
    const target = document.getElementById(address);
    unfoldAround(target);
    if (kind === "unchecked" || kind === "test") all("details", target).forEach((part) => (part.open = true));
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }
}

let searched = "", matchAt = -1;

async function filter() {
  const query = (searched = search.value.trim().toLowerCase()), main = document.querySelector("main");
  const found = await Promise.all([...View.drawn.values()].map(async (view) => (await view).search(query)));
  if (query !== searched) return;
  highlight(main, query);
  for (const item of all("[data-searched]")) item.hidden = Boolean(query) && !item.querySelector("mark");
  for (const link of all("[data-follows]")) link.hidden = document.getElementById(link.dataset.follows).hidden;
  for (const list of all(".list")) list.hidden = !list.querySelector("li:not([hidden])");
  const marks = all("mark", main), more = found.includes(STEP) ? `, in the first ${STEP} calls that have one` : "";
  marks.forEach(unfoldAround);
  document.getElementById("matches").textContent = query && `${marks.length} ${marks.length === 1 ? "match" : "matches"}${more}`;
  matchAt = -1;
  scrollSources();
}

function nextMatch() {
  const marks = all("main mark"), mark = marks[(matchAt = (matchAt + 1) % marks.length || 0)];
  marks.forEach((each) => each.classList.toggle("current", each === mark));
  mark?.closest("[tabindex], main").focus({ preventScroll: true });
  mark?.scrollIntoView({ block: "center" });
}

let lastPlace = null;
const place = () => (document.activeElement.closest("main") ? document.activeElement : lastPlace ?? document.body);

function move(by) {
  const findings = all(".finding:not([hidden])"), next = findings[Math.max(0, findings.indexOf(place().closest(".finding")) + by)];
  if (next?.id) history.replaceState(null, "", `#${next.id}`);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView();
}

async function toCalls() {
  const mount = place().closest("li, section")?.querySelector(".calls") ?? document.querySelector(".calls");
  if (!mount) return;
  unfoldAround(mount);
  const view = await View.of(mount);
  view.row(view.current)?.focus();
}

async function expand() {
  const within = place().closest("li, section") ?? document.body, values = all("details.more", within);
  const views = await Promise.all(all(".calls", within).filter((mount) => !isFolded(mount)).map(View.of));
  const isWhole = values.some((value) => !value.open) || views.some((view) => view.whole.size < view.shown.size);
  values.forEach((value) => (value.open = isWhole));
  views.forEach((view) => view.expand(isWhole));
}

// A sandboxed frame has no storage, and then the theme lasts as long as the page.
function withStorage(action) {
  try { return action(localStorage); } catch { return null; }
}

function switchTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem("spectra-theme", style.colorScheme));
}

async function clearSearch() {
  search.value = "";
  if (document.activeElement === search) search.blur();
  await filter();
  if (document.activeElement === document.body && lastPlace?.isConnected) lastPlace.focus({ preventScroll: true });
  if (document.activeElement.closest("main")) document.activeElement.scrollIntoView({ block: "nearest" });
}

const keys = { j: () => move(1), k: () => move(-1), c: toCalls, e: expand, n: nextMatch, t: switchTheme, "/": () => search.select(), Escape: clearSearch };
document.addEventListener("keydown", (event) => {
  const own = event.target === search ? { Enter: nextMatch, Escape: clearSearch } : keys;
  if (!Object.hasOwn(own, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  own[event.key]();
});
document.querySelector("main").addEventListener("focusin", ({ target }) => (lastPlace = target));
document.addEventListener("toggle", ({ target }) => all(".calls", target).filter((mount) => !isFolded(mount)).forEach(View.of), true);
// A link to where the reader already is changes no address.
document.addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && follow());
addEventListener("hashchange", follow);
search.addEventListener("input", filter);
document.getElementById("theme").addEventListener("click", switchTheme);
document.documentElement.style.colorScheme = withStorage((storage) => storage.getItem("spectra-theme")) ?? "";
scrollSources();
Promise.all(all(".calls").filter((mount) => !isFolded(mount)).map(View.of)).then(follow).then(() => document.body.classList.add("ready"));
