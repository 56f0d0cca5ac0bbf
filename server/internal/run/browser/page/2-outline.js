// Words entries as lines, gives them refs, and tells what has changed.

const NAME_LENGTH = 200, TEXT_LENGTH = 1000, OPTIONS = 12, MOST_ENTRIES = 5000, MOST_TOUCHED = 200;

// The caller hands out the numbers, so that none is used twice in a session.
let nextRef = 0;
const refs = new WeakMap(), elements = new Map();

function refOf(el) {
  if (!refs.has(el)) {
    refs.set(el, nextRef);
    elements.set(nextRef++, { el: new WeakRef(el), label: labelOf(el) });
  }
  return refs.get(el);
}

function elementOf(ref) {
  const el = elements.get(ref)?.el.deref();
  if (el?.isConnected) return el;
  throw { stale: elements.get(ref)?.label ?? '' };
}

// Quoting keeps a page's text from passing for another line.
function quote(text, length) {
  const cut = text.length > length ? text.slice(0, length) : text;
  return JSON.stringify(cut.toWellFormed()).replace(/[\u2028\u2029\u202a-\u202e\u2066-\u2069]/g, (c) => `\\u${c.charCodeAt(0).toString(16)}`) + (cut === text ? '' : `+${text.length - length}`);
}

function labelOf(el) {
  const role = roleOf(el, getComputedStyle(el)), name = role ? nameOf(el, role) : tidy(textOf(el));
  return (role || el.localName) + (name ? ` ${quote(name, 80)}` : '');
}

function headOf({ role, name }) {
  if (role === 'more') return `… ${name} more; find them with query`;
  if (role === 'text') return quote(name, TEXT_LENGTH);
  return name ? `${role} ${quote(name, role === 'row' ? TEXT_LENGTH : NAME_LENGTH)}` : role;
}

function tailOf({ role, el }) {
  if (!CONTROLS.has(role) && role !== 'progressbar') return '';
  const value = valueOf(el, role), options = el.tagName === 'SELECT' ? [...el.options] : [];
  const listed = options.slice(0, OPTIONS).map((option) => quote(option.label, 60)).join(',') + (options.length > OPTIONS ? `,+${options.length - OPTIONS}` : '');
  return statesOf(el).map((state) => ` ${state}`).join('') + (value ? ` = ${quote(value, TEXT_LENGTH)}` : '') + (listed ? ` of ${listed}` : '');
}

const lineOf = (entry) => headOf(entry) + (CONTROLS.has(entry.role) || REGIONS.has(entry.role) ? ` [e${refOf(entry.el)}]` : '') + tailOf(entry);

// Lines fill a budget of characters. One for a frame carries its ref.
function render(entries, budget, prefix = () => '') {
  const lines = [];
  for (const entry of entries) {
    if (budget <= 0) return { lines, cut: true };
    const line = { text: prefix(entry) + lineOf(entry), depth: entry.depth, optional: entry.optional };
    if (entry.role === 'iframe') line.frame = refOf(entry.el);
    lines.push(line);
    budget -= line.text.length + entry.depth + 1;
  }
  return { lines };
}

// A row without controls can be ruled out by its text, which costs no layout.
function lacking(wanted) {
  return (el) => el.tagName === 'TR' && !wanted.every((word) => el.textContent.toLowerCase().includes(word) || 'row button link'.includes(word)) &&
    !el.querySelector('input,select,textarea,iframe,img,[aria-label],[title],[role]');
}

// Keeps the matches, what holds them and what they hold. A frame stays only if it has matches too.
function search(root, query) {
  const wanted = tidy(query).toLowerCase().split(' '), kept = new Set(), holders = [];
  let matches = 0, matchDepth = Infinity;
  const entries = read(root, { skip: lacking(wanted) });
  for (const entry of entries) {
    holders.length = entry.depth;
    holders.push(entry);
    if (entry.depth <= matchDepth) matchDepth = Infinity;
    const said = `${entry.role} ${entry.name} ${tailOf(entry)}`.toLowerCase();
    if (entry.depth > matchDepth) {
      kept.add(entry);
    } else if (wanted.every((word) => said.includes(word))) {
      matches++;
      if (entry.role === 'row') matchDepth = entry.depth;
      holders.forEach((holder) => kept.add(holder));
    } else if (entry.role === 'iframe') {
      entry.optional = true;
      kept.add(entry);
    }
  }
  return { entries: entries.filter((entry) => kept.has(entry)), matches };
}

const always = () => true;
const rootOf = (ref) => ref ? elementOf(ref) : document.body ?? document.documentElement;

function outline({ ref, query, budget }) {
  const root = rootOf(ref), isAskedFor = (item) => ref && (item.parentElement === root || item.parentElement?.parentElement === root);
  const found = query ? search(root, query) : { entries: read(root, { fold: (item) => !isAskedFor(item), most: budget / 4 }) };
  return { ...render(found.entries, budget), hits: found.matches, title: document.title };
}

// What a document said before an action, by control, and counted by line for the rest.
let marked = null;

// Folded items are not compared, so those that an action touches are noted with all that holds them.
const touched = new Set();
function touch(node) {
  for (; node && !touched.has(node); node = parentOf(node)) touched.add(node);
}
const touchWatcher = new MutationObserver((records) => records.forEach((record) => [record.target, ...record.addedNodes].forEach(touch)));
addEventListener('input', (event) => marked && touch(event.composedPath()[0]), true);

function tally(entries) {
  const controls = new Map(), others = new Map();
  for (const entry of entries) {
    if (entry.role === 'more') continue;
    if (CONTROLS.has(entry.role)) controls.set(entry.el, headOf(entry) + tailOf(entry));
    else others.set(headOf(entry) + tailOf(entry), (others.get(headOf(entry) + tailOf(entry)) ?? 0) + 1);
  }
  return { controls, others };
}

const framesIn = (entries) => entries.filter((entry) => entry.role === 'iframe').map((entry) => refOf(entry.el));

function mark() {
  const entries = read(rootOf(), { fold: always, most: MOST_ENTRIES });
  marked = tally(entries);
  touched.clear();
  touchWatcher.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  return { frames: framesIn(entries) };
}

// A document that was never marked is new, and is outlined whole.
function changes({ budget }) {
  if (!marked) return { ...outline({ budget }), fresh: true };
  touchWatcher.disconnect();
  // A list that is new as a whole stays folded.
  const few = touched.size < MOST_TOUCHED, fold = (item) => !few || !touched.has(item);
  const entries = read(rootOf(), { fold, most: MOST_ENTRIES }).filter((entry) => entry.role !== 'more' || !few), { controls, others } = marked, changed = [], signs = new Map();
  for (const entry of entries) {
    const said = headOf(entry) + tailOf(entry), isControl = CONTROLS.has(entry.role);
    const known = isControl ? controls.has(entry.el) : others.get(said) > 0;
    if (!known || isControl && controls.get(entry.el) !== said) signs.set(entry, known ? '~ ' : '+ ');
    if (signs.has(entry) || entry.role === 'iframe') changed.push(Object.assign(entry, { depth: 0, optional: !signs.has(entry) }));
    if (isControl) controls.delete(entry.el);
    else if (known) others.set(said, others.get(said) - 1);
  }
  const gone = [...controls.values(), ...[...others].flatMap(([said, count]) => Array(count).fill(said))];
  const result = render(changed, budget, (entry) => signs.get(entry) ?? '');
  for (const said of gone.length > 3 ? [`${gone.length} lines`] : gone) result.lines.push({ text: `- ${said}`, depth: 0 });
  marked = null;
  touched.clear();
  return { ...result, title: document.title };
}

function deepQuery(root, selector, found = []) {
  found.push(...root.querySelectorAll(selector));
  for (const el of root.querySelectorAll('*')) if (el.shadowRoot) deepQuery(el.shadowRoot, selector, found);
  return found;
}

function describe(el) {
  const role = roleOf(el, getComputedStyle(el)), row = el.closest('tr,li');
  return { ref: refOf(el), role, label: labelOf(el), password: isPassword(el), within: row && row !== el ? quote(tidy(row.innerText), 60) : '' };
}

const CANDIDATES = 12;

// Gives the best matches and their rank: a whole name beats a part of one, and a control beats text.
function locate({ ref, role, name, selector }) {
  if (ref) return { rank: 1, count: 1, matches: [describe(elementOf(ref))] };
  const plain = (text) => tidy(text).toLowerCase().replace(/[\s.…:*]+$/, ''), wanted = plain(name ?? '');
  const entries = read(rootOf(), { skip: name ? lacking(wanted.split(' ')) : undefined });
  let pool = entries.filter((entry) => entry.el);
  if (selector) {
    const chosen = deepQuery(document, selector), shown = chosen.filter((el) => el.checkVisibility());
    pool = (shown.length ? shown : chosen).map((el) => ({ el, role: roleOf(el, getComputedStyle(el)), get name() { return nameOf(el, this.role) || tidy(textOf(el)); } }));
  }
  pool = pool.filter((entry) => !role || entry.role === (ROLE_ALIASES[role] ?? role));
  const fits = [(entry) => !name || entry.name === name, (entry) => plain(entry.name) === wanted, (entry) => plain(entry.name).includes(wanted)];
  let rank = 0;
  for (const fit of fits) {
    for (const kind of [(entry) => CONTROLS.has(entry.role) || !name, () => true]) {
      const found = [...new Set(pool.filter((entry) => kind(entry) && fit(entry)).map((entry) => entry.el))];
      rank++;
      if (found.length) return { rank, count: found.length, matches: found.slice(0, CANDIDATES).map(describe), frames: framesIn(entries) };
    }
  }
  return { frames: framesIn(entries) };
}

// Lists controls for an error: those like the one that is wanted or has gone, or else the first.
function candidates({ ref, role, name }) {
  const gone = elements.get(ref)?.label;
  const controls = read(rootOf(), { fold: always, most: 2000 }).filter((entry) => CONTROLS.has(entry.role));
  const near = controls.filter((entry) => entry.role === role || gone?.startsWith(entry.role) || name && entry.name.toLowerCase().includes(name.toLowerCase()));
  return { matches: (near.length ? near : controls).slice(0, CANDIDATES).map((entry) => describe(entry.el)) };
}
