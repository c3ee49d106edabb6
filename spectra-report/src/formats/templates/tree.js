// Reads a call tree as packed.rs wrote it. Calls are numbered in preorder.
const MARK = 7, PINNED = 8, HAS_GAP = 16;
// Stands for the caller of the outermost calls.
const TOP = -1;

function inflate(packed) {
  const text = atob(packed), bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

class Tree {
  static loaded = new Map();

  static of(test) {
    const source = [...document.querySelectorAll("script[data-test]")].find((each) => each.dataset.test === test);
    if (!Tree.loaded.has(test)) Tree.loaded.set(test, new Tree().read(JSON.parse(source.textContent)));
    return Tree.loaded.get(test);
  }

  async read({ names, shape, block, blocks }) {
    const bytes = await inflate(shape).arrayBuffer(), count = bytes.byteLength / 9;
    Object.assign(this, { names, block, blocks, count, rows: new Map() });
    this.functions = new Uint32Array(bytes, 0, count);
    this.descendants = new Uint32Array(bytes, 4 * count, count);
    this.flags = new Uint8Array(bytes, 8 * count);
    this.parents = new Int32Array(count);
    // Which call of its function each one is, from 1.
    this.nth = new Uint32Array(count);
    // How many calls before each one differ.
    this.differingBefore = new Uint32Array(count + 1);
    const seen = new Uint32Array(names.length);
    for (let id = 0, parent = TOP; id < count; parent = id++) {
      while (this.end(parent) <= id) parent = this.parents[parent];
      this.parents[id] = parent;
      this.nth[id] = ++seen[this.functions[id]];
      this.differingBefore[id + 1] = this.differingBefore[id] + this.differs(id);
    }
    return this;
  }

  end(id) { return id === TOP ? this.count : id + 1 + this.descendants[id]; }
  differs(id) { return Boolean(this.flags[id] & MARK); }
  differing(start, end) { return this.differingBefore[end] - this.differingBefore[start]; }
  path(id) { return this.names[this.functions[id]][0]; }
  name(id) { return this.names[this.functions[id]][1]; }

  children(parent) {
    const all = [];
    for (let id = parent + 1; id < this.end(parent); id = this.end(id)) all.push(id);
    return all;
  }

  // The first calls that pass `test`.
  first(most, test) {
    const all = [];
    for (let id = 0; id < this.count && all.length < most; id++) if (test(id)) all.push(id);
    return all;
  }

  async values(id) {
    const index = Math.floor(id / this.block);
    if (!this.rows.has(index)) this.rows.set(index, inflate(this.blocks[index]).json());
    const [base, now, differences, label] = (await this.rows.get(index))[id % this.block];
    return { sides: [base === 0 ? now : base, now], differences, label };
  }

  // All calls whose names or values hold `query`, which is in lower case.
  find(query, isStale) {
    if (this.found?.query !== query || this.found.isStale()) this.found = { query, isStale, ids: this.scan(query, isStale) };
    return this.found.ids;
  }

  async scan(query, isStale) {
    const holds = (text) => typeof text === "string" && text.toLowerCase().includes(query);
    // A reader writes `Parser::next` for `<Parser<'a> as Iterator>::next`.
    const plain = (path) => path.replace(/<&?(\w+).* as .*>::/, "$1::");
    const named = this.names.map(([path, name]) => [path, name, plain(path)].some(holds)), quoted = JSON.stringify(query).slice(1, -1), found = [];
    for (let index = 0; index < this.blocks.length && !isStale(); index++) {
      const text = await inflate(this.blocks[index]).text();
      const rows = text.toLowerCase().includes(quoted) ? JSON.parse(text) : null;
      for (let at = 0, id = index * this.block; at < this.block && id < this.count; at++, id++) {
        if (named[this.functions[id]] || rows?.[at].flat(Infinity).some(holds)) found.push(id);
      }
    }
    return found;
  }
}

