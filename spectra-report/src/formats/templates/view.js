// Draws the part of a tree that the reader has opened.
const MARKS = [["", ""], ["follower", "other input"], ["container", "other result"], ["removed", "only base"], ["added", "only new"]];
// Up to FEW calls of one caller are all shown. A fold opens by STEP calls at a time.
const FEW = 12, STEP = 50, MAX_DIFFERENCES = 4, MAX_VALUE = 60, MAX_INDENT = 24;

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// A long value, with each item of a long list or struct on a line of its own.
function indented(text) {
  const lines = [""], outer = [], tokens = text.match(/"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\[^']*)'|, | }|[^"',()[\]{} ]+|./gs) ?? [];
  const isOpening = (token) => "([{".includes(token), isClosing = (token) => [")", "]", "}", " }"].includes(token);
  const lengths = new Map(), starts = [];
  for (let at = 0, offset = 0; at < tokens.length; offset += tokens[at++].length) {
    if (isOpening(tokens[at])) starts.push([at, offset]);
    else if (isClosing(tokens[at]) && starts.length) lengths.set(starts.at(-1)[0], offset - starts.pop()[1]);
  }
  const breakLine = () => lines.push("  ".repeat(Math.min(outer.filter(Boolean).length, MAX_INDENT)));
  tokens.forEach((token, at) => {
    if (isClosing(token) && outer.pop()) breakLine();
    lines[lines.length - 1] += lines.at(-1).trim() ? token : token.trimStart();
    if (isOpening(token)) outer.push((lengths.get(at) ?? Infinity) > MAX_VALUE);
    // Short items, such as bytes, share a line.
    const isShort = tokens[at + 2] === ", " && tokens[at + 1].length < 6 && lines.at(-1).length < MAX_VALUE;
    if (outer.at(-1) && (isOpening(token) || (token === ", " && !isShort))) breakLine();
  });
  return lines.map((line) => line.trimEnd()).join("\n");
}

// Marks the characters in which each value of the base differs from that of the new version. Ranges leave
// the text whole for the search.
function markDifferences() {
  const range = (part, start, end) => {
    const own = new Range(), walker = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
    for (let offset = 0, text; (text = walker.nextNode()); offset += text.length) {
      if (offset <= start && start <= offset + text.length) own.setStart(text, start - offset);
      if (offset <= end && end <= offset + text.length) own.setEnd(text, end - offset);
    }
    return own;
  };
  const pairs = [...document.querySelectorAll(".evidence tr:has(> .base) + tr > .new")].map((now) => [now.parentElement.previousElementSibling.lastChild, now]);
  for (const row of document.querySelectorAll(".row.container, .row.follower")) {
    const [base, now] = [...row.querySelectorAll(".side")].map((side) => [...side.querySelectorAll(".base, .new, dd")]);
    if (base.length === now.length) pairs.push(...base.map((part, at) => [part, now[at]]));
  }
  const ranges = pairs.flatMap((pair) => {
    const parts = pair.map((part) => part.querySelector("summary") ?? part), [before, now] = parts.map((part) => part.textContent);
    const shorter = Math.min(before.length, now.length);
    // The first character may be a sign.
    let start = parts[0].matches("dd") ? 0 : 1, end = 0;
    while (start < shorter && before[start] === now[start]) start++;
    while (start + end < shorter && before.at(-1 - end) === now.at(-1 - end)) end++;
    return parts.map((part) => range(part, start, part.textContent.length - end)).filter((own) => !own.collapsed);
  });
  CSS.highlights?.set("differs", new Highlight(...ranges));
}

class View {
  static drawn = new Map();

  static of(mount) {
    if (!View.drawn.has(mount)) View.drawn.set(mount, new View().start(mount));
    return View.drawn.get(mount);
  }

  async start(mount) {
    const tree = await Tree.of(mount.dataset.test), marked = mount.dataset.marked?.split("\n");
    // `shown` has the calls that stand outside a fold, and `whole` those whose values are expanded.
    Object.assign(this, { mount, tree, open: new Set(), shown: new Set(), whole: new Set(), version: 0, query: "" });
    this.isSingle = mount.classList.contains("single");
    this.list = element("div", { className: "pane", role: "tree", ariaLabel: "Calls" });
    const titles = this.isSingle ? [] : ["", ...["base", "new"].map((id) => document.getElementById(id).textContent)];
    mount.append(element("div", { className: "row titles" }, ...titles.map((title) => element("div", {}, title))), this.list);
    this.list.addEventListener("click", (event) => this.click(event));
    this.list.addEventListener("keydown", (event) => this.press(event));
    this.list.addEventListener("focusin", (event) => this.hold(event.target.closest(".row")));

    this.unfold(TOP);
    tree.children(TOP).filter((id) => this.shown.has(id)).forEach((id) => this.unfold(id));
    const pins = tree.first(this.isSingle ? STEP : FEW, (id) => tree.flags[id] & PINNED && (!marked || marked.includes(tree.path(id))));
    pins.forEach((id) => this.reveal(id));
    if (pins.length && !this.isSingle) this.unfold(pins[0]);
    this.current = String((this.isSingle ? pins.at(-1) : pins[0]) ?? 0);
    await this.draw();
    this.list.scrollTop = (this.row(this.current)?.offsetTop ?? 0) - this.list.clientHeight / 2;
    return this;
  }

  unfold(parent) {
    if (this.open.has(parent)) return;
    const children = this.tree.children(parent), differing = children.filter((id) => this.tree.flags[id] & PINNED || this.tree.differing(id, this.tree.end(id)));
    const chosen = children.length <= FEW ? children : differing.length ? differing.slice(0, FEW / 2) : [...children.slice(0, FEW / 2), ...children.slice(-FEW / 4)];
    chosen.forEach((id) => this.shown.add(id));
    this.open.add(parent);
  }

  reveal(call) {
    for (let id = call; id !== TOP; id = this.tree.parents[id]) {
      this.shown.add(id);
      this.unfold(this.tree.parents[id]);
    }
  }

  // What is to be seen, in order: calls, and folds of calls.
  entries() {
    const level = (parent, depth) => {
      const own = [];
      for (const id of this.tree.children(parent)) {
        if (this.shown.has(id)) own.push({ id, depth });
        else if (own.at(-1)?.folded) own.at(-1).folded.push(id);
        else own.push({ id, depth, folded: [id] });
      }
      return own.reverse();
    };
    const all = [], pending = level(TOP, 0);
    while (pending.length) {
      const entry = pending.pop();
      all.push(entry);
      if (!entry.folded && this.open.has(entry.id)) level(entry.id, entry.depth + 1).forEach((each) => pending.push(each));
    }
    return all;
  }

  async draw() {
    const version = ++this.version, entries = this.entries();
    const rows = await Promise.all(entries.map((entry) => (entry.folded ? this.fold(entry) : this.call(entry))));
    if (version !== this.version) return;
    const hadFocus = this.list.contains(document.activeElement), top = this.list.scrollTop, all = new DocumentFragment();
    rows.forEach((row, at) => {
      Object.assign(row, { role: "treeitem", ariaLevel: entries[at].depth + 1, tabIndex: -1, entry: entries[at] });
      row.dataset.id = entries[at].id;
      row.style.setProperty("--depth", Math.min(entries[at].depth, MAX_INDENT));
      all.append(row);
    });
    this.list.replaceChildren(all);
    this.list.scrollTop = top;
    highlight(this.list, this.query);
    markDifferences();
    const current = this.row(this.current) ?? rows[0];
    if (current) this.hold(current);
    if (hadFocus) current.focus({ preventScroll: true });
  }

  fold({ folded }) {
    const differing = this.tree.differing(folded[0], this.tree.end(folded.at(-1)));
    const what = this.isSingle ? "" : differing ? `, which hide ${counted(differing, "difference")}` : " with no difference";
    return element("div", { className: "row fold", ariaExpanded: false }, element("div"), element("div", { className: "side" }, `… ${counted(folded.length, "call")}${what}`));
  }

  async call({ id }) {
    const { tree } = this, flags = tree.flags[id], [kind, word] = MARKS[flags & MARK], { sides, differences, label: starts } = await tree.values(id);
    const isWhole = this.whole.has(id), isOpen = this.open.has(id);
    // A value that is cut must still show why a search found it.
    const cut = (text) => {
      const match = this.query ? text.toLowerCase().indexOf(this.query) : 0, start = match > MAX_VALUE / 2 ? match - MAX_VALUE / 4 : 0;
      return (start ? "…" : "") + text.slice(start, start + MAX_VALUE) + (text.length > start + MAX_VALUE ? "…" : "");
    };
    const brief = (forms) => cut(forms.find((form) => this.query && form.toLowerCase().includes(this.query)) ?? forms[0]);
    const named = (slots) => slots.map(([name, ...forms]) => `${name} = ${brief(forms)}`).join(", ");
    const detail = (title, [text, fields]) => [element("dt", {}, title), element("dd", {}, indented(text)), ...(fields ? [element("dd", { className: "fields" }, indented(fields))] : [])];
    const side = (values, at) => {
      const cell = element("div", { className: "side" });
      if (!values) return cell;
      const [entry, result, changed] = values;
      const toggle = element("span", { className: "toggle" }, tree.descendants[id] ? (isOpen ? "▾" : "▸") : "");
      const exit = (result.length ? ` -> ${brief(result)}` : "") + (changed.length ? `; sets ${named(changed)}` : "");
      cell.append(element("div", { className: "signature" }, toggle, starts ? `[${starts}] ` : "", element("b", {}, tree.name(id)), `(${named(entry)})${exit}`));
      const hidden = isOpen ? 0 : tree.differing(id + 1, tree.end(id));
      if (hidden && (at || !sides[1])) cell.append(element("small", { className: "hides" }, `hides ${counted(hidden, "difference")}`));
      const listed = isWhole ? differences : differences.slice(0, MAX_DIFFERENCES);
      cell.append(...listed.map((pair) => element("div", { className: at ? "new" : "base" }, `${at ? "+" : "-"} ${pair[at]}`)));
      if (listed.length < differences.length) cell.append(element("small", {}, `and ${differences.length - listed.length} more`));
      if (!isWhole) return cell;
      const slots = (all, moment) => all.flatMap(([name, ...forms]) => detail(`${name} ${moment}`, forms));
      const gap = flags & HAS_GAP ? " (a budget left out some of its calls)" : "";
      cell.append(element("dl", {}, ...detail("function", [tree.path(id) + gap]), ...slots(entry, "at entry"), ...(result.length ? detail("result", result) : []), ...slots(changed, "at exit")));
      return cell;
    };
    const label = this.isSingle ? `#${id}` : flags & PINNED ? "root" : word;
    const row = element("div", { className: `row ${kind}${flags & PINNED ? " pinned" : ""}` }, element("div", { className: "mark" }, label));
    row.append(...(this.isSingle ? [side(sides[1], 1)] : sides.map(side)));
    if (tree.descendants[id]) row.ariaExpanded = isOpen;
    return row;
  }

  row(id) { return this.list.querySelector(`[data-id="${id}"]`); }

  // Tab leads into a tree at the row where the reader left it.
  hold(row) {
    if (!row) return;
    this.list.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
    row.tabIndex = 0;
    this.current = row.dataset.id;
  }

  address(id) { return `#call/${this.mount.dataset.test}/${segment(this.tree.path(id))}/${this.tree.nth[id]}`; }

  async goTo(id, isWhole) {
    this.reveal(id);
    if (isWhole) this.whole.add(id);
    this.current = id;
    await this.draw();
    this.row(id)?.focus({ preventScroll: true });
    this.keepInView();
  }

  // A row may be taller than the window, and then its start matters.
  keepInView() {
    const row = this.row(this.current);
    row?.scrollIntoView({ block: row.offsetHeight > this.list.clientHeight / 2 ? "start" : "center" });
  }

  // Goes to the next call that differs, or with -1 to the one before. Returns whether there is one.
  step(by) {
    let id = Number(this.current) + by;
    while (id >= 0 && id < this.tree.count && !this.tree.differs(id)) id += by;
    return this.tree.differs(id) && Boolean(this.goTo(id, false));
  }

  toggle({ id }) {
    if (!this.open.delete(id)) this.unfold(id);
    this.draw();
  }

  activate({ id, folded }) {
    if (folded) {
      [...folded.slice(0, STEP), ...folded.slice(-FEW / 4)].forEach((each) => this.shown.add(each));
    } else if (!this.whole.delete(id)) {
      this.whole.add(id);
      if (location.hash !== this.address(id)) history.pushState(null, "", this.address(id));
    }
    this.draw();
  }

  click({ target }) {
    const row = target.closest(".row");
    if (!row || target.closest("dl") || !getSelection().isCollapsed) return;
    if (target.matches(".toggle") && row.ariaExpanded) this.toggle(row.entry);
    else this.activate(row.entry);
  }

  press(event) {
    const row = event.target.closest(".row"), { entry } = row ?? {};
    const actions = {
      ArrowDown: () => row.nextElementSibling?.focus(),
      ArrowUp: () => row.previousElementSibling?.focus(),
      Home: () => this.list.firstElementChild.focus(),
      End: () => this.list.lastElementChild.focus(),
      ArrowRight: () => (entry.folded ? this.activate(entry) : row.ariaExpanded === "false" ? this.toggle(entry) : row.nextElementSibling?.focus()),
      ArrowLeft: () => (row.ariaExpanded === "true" ? this.toggle(entry) : this.row(this.tree.parents[entry.id])?.focus()),
      Enter: () => this.activate(entry),
      " ": () => this.activate(entry),
    };
    if (!row || !Object.hasOwn(actions, event.key) || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    actions[event.key]();
  }

  async expand(isWhole) {
    this.whole = new Set(isWhole ? this.shown : []);
    await this.draw();
    if (this.list.contains(document.activeElement)) this.keepInView();
  }

  // Shows the first calls that match, in the place of those that matched before.
  async search(query, matches) {
    this.query = query;
    const found = matches.slice(0, STEP);
    const before = this.unsearched ?? { open: this.open, shown: this.shown };
    Object.assign(this, { open: new Set(before.open), shown: new Set(before.shown), unsearched: query ? before : null });
    [...found, ...this.whole, Number(this.current)].filter((id) => id < this.tree.count).forEach((id) => this.reveal(id));
    await this.draw();
  }
}

