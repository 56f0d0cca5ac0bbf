// Gets elements ready for real input, and does the little that real input cannot.

// A frame that is not being drawn gets no animation frames.
const nextFrame = () => new Promise((resolve) => { requestAnimationFrame(resolve); setTimeout(resolve, 100); });

// A styled checkbox is often hidden behind its label.
function surfaceOf(el) {
  const box = el.getBoundingClientRect();
  return box.width > 1 && box.height > 1 && el.checkVisibility({ visibilityProperty: true }) ? el : el.labels?.[0] ?? el;
}

function coverOf(el, x, y) {
  let top = document.elementFromPoint(x, y);
  for (let inner; (inner = top?.shadowRoot?.elementFromPoint(x, y)) && inner !== top;) top = inner;
  for (let node = top; node; node = parentOf(node)) if (node === el || node.control === el) return '';
  if (top && top === el.getRootNode().host && el.querySelector('slot')) return ''; // slotted text counts as its host
  return top ? `covered by ${labelOf(top)}` : 'outside the window';
}

function middleOf(el) {
  for (const box of el.getClientRects()) {
    const left = Math.max(box.left, 0), right = Math.min(box.right, innerWidth), top = Math.max(box.top, 0), bottom = Math.min(box.bottom, innerHeight);
    if (right - left >= 1 && bottom - top >= 1) return { x: (left + right) / 2, y: (top + bottom) / 2 };
  }
  return null;
}

// Gives the point to press, or the obstacle to wait out.
async function aim({ ref, enabled }) {
  const el = elementOf(ref), surface = surfaceOf(el);
  if (!surface.checkVisibility({ visibilityProperty: true })) return { obstacle: 'hidden' };
  if (enabled && isDisabled(el)) return { obstacle: 'disabled' };
  surface.scrollIntoViewIfNeeded(true);
  const place = () => JSON.stringify(surface.getBoundingClientRect());
  // The first frame may have begun before the place was taken.
  const before = place();
  await nextFrame();
  if (document.getAnimations().length || parent !== self) await nextFrame();
  if (place() !== before) return { obstacle: 'still moving' };
  const point = middleOf(surface);
  const obstacle = point ? coverOf(el, point.x, point.y) : 'hidden';
  if (obstacle) surface.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' }); // as from under a sticky header
  return obstacle ? { obstacle } : point;
}

// Turns a point of a frame into one of the document that holds it.
function throughFrame({ ref, x, y }) {
  const frame = elementOf(ref), box = frame.getBoundingClientRect(), style = getComputedStyle(frame), scale = box.width / frame.offsetWidth;
  x = box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + x) * scale;
  y = box.top + (frame.clientTop + parseFloat(style.paddingTop) + y) * scale;
  const obstacle = coverOf(frame, x, y);
  return obstacle ? { obstacle } : { x, y };
}

// In a page without a doctype, :hover by itself fits only links.
const hovered = ({ ref }) => ({ holds: [elementOf(ref), ...(elementOf(ref).labels ?? [])].some((el) => el.matches(':hover:nth-child(n)')) });

function box({ ref }) {
  const { left, top, width, height } = elementOf(ref).getBoundingClientRect();
  return { width, height, x: left, y: top };
}

const view = () => ({ x: scrollX, y: scrollY, width: document.documentElement.scrollWidth, height: document.documentElement.scrollHeight });

function focusedElement() {
  let el = document.activeElement;
  while (el?.shadowRoot?.activeElement) el = el.shadowRoot.activeElement;
  return el;
}

const focused = () => ({ matches: focusedElement() ? [describe(focusedElement())] : [] });

function focus({ ref }) {
  const el = elementOf(ref);
  el.focus();
  if (!el.contains(focusedElement()) && focusedElement()?.getRootNode().host !== el) throw { invalid: `the ${labelOf(el)} does not take the focus` };
  return {};
}

function announce(el) {
  el.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  el.dispatchEvent(new Event('change', { bubbles: true }));
}

function choose({ ref, values }) {
  const el = elementOf(ref);
  if (el.tagName !== 'SELECT') return { next: 'open' };
  const options = [...el.options].filter((option) => !option.disabled);
  const chosen = values.map((value) => options.find((option) => option.label === value) ?? options.find((option) => option.value === value) ??
    options.find((option) => option.label.toLowerCase() === value.toLowerCase()));
  if (chosen.includes(undefined)) {
    throw { missing: `the ${labelOf(el)} has no option ${quote(values[chosen.indexOf(undefined)], 80)}; it has ${options.slice(0, 30).map((option) => quote(option.label, 60)).join(', ')}` };
  }
  if (chosen.length > 1 && !el.multiple) throw { invalid: `the ${labelOf(el)} takes one option` };
  el.focus();
  for (const option of el.options) option.selected = chosen.includes(option);
  announce(el);
  return {};
}

// Fills what has no keys to be typed with, and else says what is next: 'click', 'type' or 'open'.
function fill({ ref, text }) {
  const el = elementOf(ref), role = roleOf(el, getComputedStyle(el));
  if (/^(checkbox|radio|switch)$/.test(role)) {
    if (text !== 'true' && (text !== 'false' || role === 'radio')) throw { invalid: `the ${labelOf(el)} takes true${role === 'radio' ? '' : ' or false'}` };
    return isChecked(el) === (text === 'true') ? {} : { next: 'click' };
  }
  const typed = el.isContentEditable || /^(INPUT|TEXTAREA)$/.test(el.tagName) && role !== 'button' && role !== 'file';
  if (!typed && (role === 'combobox' || role === 'listbox')) return choose({ ref, values: [text] });
  if (!typed || el.readOnly) throw { invalid: `the ${labelOf(el)} ${typed ? 'is read-only' : 'takes no text'}` };
  if (el.type === 'number' && !Number.isFinite(Number(text))) throw { invalid: `the ${labelOf(el)} takes a number` };
  focus({ ref });
  if (/^(date|time|datetime-local|month|week|color|range)$/.test(el.type)) {
    const before = el.value;
    el.value = text;
    if (el.value !== text.toLowerCase() && el.value !== text) {
      el.value = before;
      throw { invalid: `${quote(text, 40)} is no value for a ${el.type} field` };
    }
    announce(el);
    return {};
  }
  if (el.select) el.select();
  else getSelection().selectAllChildren(el);
  return { next: 'type' };
}

// Returns once the document has been still for a moment, or has had its time.
async function settle({ still, most }) {
  let last = performance.now();
  const watcher = new MutationObserver(() => { last = performance.now(); }), deadline = last + most;
  watcher.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  do await nextFrame(); while (performance.now() - last < still && performance.now() < deadline);
  watcher.disconnect();
  return {};
}

function passwords() {
  deepQuery(document, 'input').forEach(isPassword);
  return { texts: [...passwordFields].map((el) => el.value) };
}
