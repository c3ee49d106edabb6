// Addresses, the search, the keys and the theme.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");
const isFolded = (part) => Boolean(part.closest("details:not([open])"));
// As the templates write one.
const segment = (text) => encodeURIComponent(text).replaceAll("%3A", ":").replace(/[!'()*~]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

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

const notice = document.getElementById("notice");
const mountsOf = (test) => all(".calls").filter((mount) => mount.dataset.test === test);
const tests = () => [...new Set(all(".calls").map((mount) => mount.dataset.test))];

async function viewAt(mount) {
  unfoldAround(mount);
  return View.of(mount);
}

// Shows the first call in the trees of `tests` that `isWanted`. Returns whether there is one.
async function showCall(tests, isWanted) {
  for (const mounts of tests.map(mountsOf).filter((mounts) => mounts.length)) {
    const tree = await Tree.of(mounts[0].dataset.test), [id] = tree.first(1, (each) => isWanted(tree, each));
    if (id === undefined) continue;
    await (await viewAt(mounts.find((each) => each.contains(document.activeElement)) ?? mounts[0])).goTo(id, true);
    return true;
  }
  return false;
}

// A call is `#call/TEST/FUNCTION/N` for the function's Nth call, or `#call/TEST/NUMBER`. `#function/PATH`
// is a function's first call in any test.
async function follow() {
  const address = location.hash.slice(1), [kind, first, name, nth] = address.split("/"), target = document.getElementById(address);
  const isCall = (tree, id) => (nth ? tree.nth[id] === Number(nth) && segment(tree.path(id)) === name : id === Number(name));
  const isFound =
    kind === "call" ? await showCall([first], isCall)
    : kind === "function" ? await showCall(tests(), (tree, id) => tree.nth[id] === 1 && segment(tree.path(id)) === first)
    : target || !address;
  notice.textContent = isFound ? "" : `This page has no such ${kind === "function" ? "call" : kind}. The link may be of another run.`;
  if (target) {
    unfoldAround(target);
    if (kind === "unchecked" || kind === "test") all("details", target).forEach((part) => (part.open = true));
    target.focus({ preventScroll: true });
    target.scrollIntoView();
  }
}

// `matches` has the marks in the text, and then each matching call with its test.
let searched = "", matches = [], matchAt = -1, matchCount = "";

async function filter() {
  const query = (searched = search.value.trim().toLowerCase()), main = document.querySelector("main"), calls = new Map();
  const isStale = () => query !== searched;
  for (const test of query ? tests() : []) if (!isStale()) calls.set(test, await (await Tree.of(test)).find(query, isStale));
  const idsIn = (mount) => calls.get(mount.dataset.test) ?? [];
  if (!isStale()) await Promise.all([...View.drawn].map(async ([mount, view]) => (await view).search(query, idsIn(mount))));
  if (isStale()) return;
  highlight(main, query);
  markDifferences();
  const hasMatch = (item) => item.querySelector("mark") || all(".calls", item).some((mount) => idsIn(mount).length);
  for (const item of all("[data-searched]")) item.hidden = Boolean(query) && !hasMatch(item);
  for (const link of all("[data-follows]")) link.hidden = document.getElementById(link.dataset.follows).hidden;
  for (const list of all(".list")) list.hidden = !list.querySelector("li:not([hidden])");
  const marks = all("mark", main).filter((mark) => !mark.closest(".calls"));
  marks.forEach(unfoldAround);
  matches = [...marks, ...[...calls].flatMap(([test, ids]) => ids.map((id) => ({ test, id })))];
  matchCount = query && `${marks.length} in the text, and ${counted(matches.length - marks.length, "call")}`;
  document.getElementById("matches").textContent = matchCount;
  matchAt = -1;
  scrollSources();
}

async function toMatch(by) {
  if (!matches.length) return;
  const match = matches[(matchAt = ((matchAt < 0 && by < 0 ? 0 : matchAt) + by + matches.length) % matches.length)];
  document.getElementById("matches").textContent = `${matchAt + 1} of ${matchCount}`;
  all("mark.current").forEach((mark) => mark.classList.remove("current"));
  if (match instanceof Element) {
    match.classList.add("current");
    match.closest("[tabindex], main").focus({ preventScroll: true });
    match.scrollIntoView({ block: "center" });
  } else {
    const view = await viewAt(mountsOf(match.test)[0]);
    view.query = searched;
    await view.goTo(match.id, false);
  }
}

let lastPlace = null;
const place = () => (document.activeElement.closest("main") ? document.activeElement : lastPlace ?? document.body);

function move(by) {
  const findings = all(".finding:not([hidden])"), next = findings[Math.max(0, findings.indexOf(place().closest(".finding")) + by)];
  if (next?.id) history.replaceState(null, "", `#${next.id}`);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView();
}

const nearestCalls = () => place().closest("li, section")?.querySelector(".calls") ?? document.querySelector(".calls");

async function toCalls() {
  const view = nearestCalls() && (await viewAt(nearestCalls()));
  view?.row(view.current)?.focus();
}

async function toDifference(by) {
  const view = nearestCalls() && (await viewAt(nearestCalls()));
  notice.textContent = view?.step(by) ? "" : `No ${by > 0 ? "later" : "earlier"} call of this test differs.`;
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

const keys = { j: () => move(1), k: () => move(-1), c: toCalls, d: () => toDifference(1), D: () => toDifference(-1), e: expand, n: () => toMatch(1), N: () => toMatch(-1), t: switchTheme, "/": () => search.select(), Escape: clearSearch };
document.addEventListener("keydown", (event) => {
  const own = event.target === search ? { Enter: keys.n, Escape: clearSearch } : keys;
  if (!Object.hasOwn(own, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  notice.textContent = "";
  own[event.key]();
});
document.querySelector("main").addEventListener("focusin", ({ target }) => (lastPlace = target));
document.addEventListener("toggle", ({ target }) => all(".calls", target).filter((mount) => !isFolded(mount)).forEach(View.of), true);
// A link to where the reader already is changes no address.
document.addEventListener("click", ({ target }) => target.closest("a")?.hash === location.hash && follow());
addEventListener("hashchange", follow);
search.addEventListener("input", filter);
document.getElementById("theme").addEventListener("click", switchTheme);
document.getElementById("next")?.addEventListener("click", keys.d);
document.getElementById("previous")?.addEventListener("click", keys.D);
// The browser would go back to where the window was, and the call may have moved since.
history.scrollRestoration = "manual";
markDifferences();
document.documentElement.style.colorScheme = withStorage((storage) => storage.getItem("spectra-theme")) ?? "";
scrollSources();
Promise.all(all(".calls").filter((mount) => !isFolded(mount)).map(View.of)).then(follow).then(() => document.body.classList.add("ready"));
