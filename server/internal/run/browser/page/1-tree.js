// Reads a document as a person meets it: through shadow roots, without what is hidden.
// The files of this folder are joined in order, and run where the page cannot see them.

const tidy = (text) => (text ?? '').replace(/\s+/g, ' ').trim();
const words = (text) => new Set(text.split(' '));

const TAG_ROLES = {
  BUTTON: 'button', SUMMARY: 'button', TEXTAREA: 'textbox', OPTION: 'option', IMG: 'image', IFRAME: 'iframe', FRAME: 'iframe',
  H1: 'heading', H2: 'heading', H3: 'heading', H4: 'heading', H5: 'heading', H6: 'heading', TABLE: 'table', TR: 'row',
  FORM: 'form', NAV: 'navigation', MAIN: 'main', DIALOG: 'dialog', FIELDSET: 'group', UL: 'list', OL: 'list',
  PROGRESS: 'progressbar', METER: 'progressbar', CANVAS: 'image',
};
const INPUT_ROLES = {
  button: 'button', submit: 'button', reset: 'button', image: 'button', checkbox: 'checkbox', radio: 'radio',
  range: 'slider', number: 'spinbutton', file: 'file',
};
const ROLE_ALIASES = { img: 'image', searchbox: 'textbox', alertdialog: 'dialog', grid: 'table', treegrid: 'table' };
const CONTROLS = words('button link textbox checkbox radio switch slider spinbutton combobox listbox option tab menuitem menuitemcheckbox menuitemradio treeitem file clickable');
// These have refs too, so that a snapshot can be scoped to one.
const REGIONS = words('table form navigation main dialog list iframe menu tablist tree tabpanel');
const OTHER_ROLES = words('heading image row group radiogroup alert status progressbar');
const NAMED_BY_CONTENT = words('button link checkbox radio switch option tab menuitem menuitemcheckbox menuitemradio treeitem heading clickable');
const UNSHOWN = words('SCRIPT STYLE NOSCRIPT TEMPLATE HEAD');

// A field stays a password after a page has turned it into text to show it.
const passwordFields = new Set();
function isPassword(el) {
  if (el.tagName === 'INPUT' && (el.type === 'password' || /-password/.test(el.autocomplete))) passwordFields.add(el);
  return passwordFields.has(el);
}

function childrenOf(el) {
  if (el.shadowRoot) return el.shadowRoot.childNodes;
  if (el.tagName === 'SLOT' && el.assignedNodes().length) return el.assignedNodes();
  if (el.tagName === 'DETAILS' && !el.open) return [...el.children].filter((child) => child.tagName === 'SUMMARY');
  return el.childNodes;
}

const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.getRootNode().host;

// Gives null for an element that is not shown.
function styleOf(el) {
  if (UNSHOWN.has(el.tagName) || el.ariaHidden === 'true' || el.inert) return null;
  const style = getComputedStyle(el);
  return style.display === 'none' || style.visibility !== 'visible' ? null : style;
}

const isInline = (el, style) => el.tagName !== 'BR' && (style.display === 'inline' || style.display === 'contents');

function roleOf(el, style) {
  const given = el.getAttribute('role')?.trim().split(' ')[0];
  const role = ROLE_ALIASES[given] ?? given;
  if (CONTROLS.has(role) || REGIONS.has(role) || OTHER_ROLES.has(role)) return role;
  if (el.tagName === 'INPUT') return INPUT_ROLES[el.type] ?? 'textbox';
  if (el.tagName === 'SELECT') return el.multiple || el.size > 1 ? 'listbox' : 'combobox';
  if (el.tagName === 'A' && el.hasAttribute('href')) return 'link';
  if (el.isContentEditable && !el.parentElement?.isContentEditable) return 'textbox';
  const own = given === 'presentation' || given === 'none' ? undefined : TAG_ROLES[el.tagName];
  if (own && own !== 'image' || el.tagName === 'LABEL' && el.control && styleOf(el.control)) return own ?? '';
  const points = style?.cursor === 'pointer' && parentOf(el) && getComputedStyle(parentOf(el)).cursor !== 'pointer';
  return points || el.hasAttribute('onclick') ? 'clickable' : own ?? '';
}

// A label's own field is no part of its text.
function textOf(el, top = true) {
  const style = top ? getComputedStyle(el) : styleOf(el);
  if (!style || !top && /^(INPUT|SELECT|TEXTAREA)$/.test(el.tagName)) return '';
  let text = top ? '' : el.ariaLabel || el.alt || '';
  if (!text) for (const node of childrenOf(el)) text += node.nodeType === Node.TEXT_NODE ? node.data : node.nodeType === Node.ELEMENT_NODE ? textOf(node, false) : '';
  return isInline(el, style) ? text : ` ${text} `;
}

function nameOf(el, role) {
  const labels = (el.getAttribute('aria-labelledby') ?? '').split(' ').map((id) => id && el.getRootNode().getElementById(id)).filter(Boolean);
  const caption = el.caption ?? (el.tagName === 'FIELDSET' ? el.querySelector('legend') : null);
  const sources = [
    () => labels.map((label) => textOf(label)).join(' '),
    () => el.ariaLabel,
    () => [...(el.labels ?? [])].map((label) => textOf(label)).join(' '),
    () => caption && textOf(caption),
    () => el.tagName === 'INPUT' && role === 'button' ? el.value || el.alt || el.type : el.alt,
    () => NAMED_BY_CONTENT.has(role) ? textOf(el) : '',
    () => el.getAttribute('title') || el.getAttribute('placeholder'),
    () => CONTROLS.has(role) ? el.getAttribute('name') : '',
  ];
  for (const source of sources) {
    const name = tidy(source());
    if (name) return name;
  }
  return '';
}

const isDisabled = (el) => el.matches(':disabled') || !!el.closest('[aria-disabled=true]');
const isChecked = (el) => el.checked === true || el.ariaChecked === 'true' || el.ariaPressed === 'true';

function statesOf(el) {
  const expanded = el.tagName === 'SUMMARY' ? String(el.parentElement.open) : el.ariaExpanded;
  return Object.entries({
    disabled: isDisabled(el), checked: isChecked(el), mixed: el.indeterminate || el.ariaChecked === 'mixed', selected: el.ariaSelected === 'true',
    expanded: expanded === 'true', collapsed: expanded === 'false', readonly: el.readOnly, invalid: el.ariaInvalid === 'true' || el.matches(':user-invalid'),
    password: isPassword(el), filled: isPassword(el) && el.value !== '', [`type=${el.type}`]: /^(date|time|datetime-local|month|week|color)$/.test(el.type),
  }).filter(([, holds]) => holds).map(([name]) => name);
}

function valueOf(el, role) {
  if (isPassword(el)) return '';
  if (el.tagName === 'SELECT') return [...el.selectedOptions].map((option) => option.label).join(', ');
  if (role === 'file') return [...el.files].map((file) => file.name).join(', ');
  if (!/^(textbox|combobox|slider|spinbutton|progressbar)$/.test(role)) return '';
  return String(el.value ?? el.ariaValueText ?? el.ariaValueNow ?? tidy(el.innerText));
}

// Lists are long from LONG_LIST items on, and then show FIRST_ITEMS of them.
const LONG_LIST = 50, FIRST_ITEMS = 10;

// Gives the entries below an element in reading order, each with its depth.
// Options: most, for how many; fold, for items that are only counted late in a long list; skip, for rows of no interest.
function read(root, { most = Infinity, fold = () => false, skip = () => false } = {}) {
  const entries = [];
  let run = '', runOwner = null;
  const flush = (depth) => {
    if (tidy(run)) entries.push({ role: 'text', name: tidy(run), el: runOwner, depth });
    run = '';
  };
  // With onlyControls, the text has been said by what holds it.
  function visitChildren(parent, depth, onlyControls) {
    const long = parent.childElementCount >= LONG_LIST;
    let alike = 0, folded = 0, kind = '';
    const endRun = () => {
      if (folded) entries.push({ role: 'more', name: String(folded), depth });
      alike = folded = 0;
    };
    for (const node of childrenOf(parent)) {
      if (entries.length >= most) return;
      if (node.nodeType === Node.TEXT_NODE && !onlyControls) {
        if (!tidy(run)) runOwner = parent;
        run += node.data;
      } else if (node.nodeType === Node.ELEMENT_NODE) {
        if (long && node.tagName !== kind) endRun(), kind = node.tagName;
        if (long && kind !== 'P' && ++alike > FIRST_ITEMS && fold(node)) folded++;
        else visit(node, depth, onlyControls);
      }
    }
    endRun();
  }
  function visit(el, depth, onlyControls) {
    const style = !skip(el) && styleOf(el);
    if (!style) return;
    const role = roleOf(el, style);
    if (!role || onlyControls && !CONTROLS.has(role) && role !== 'iframe') {
      const inline = isInline(el, style);
      if (!inline) flush(depth);
      visitChildren(el, depth, onlyControls || el.tagName === 'LEGEND' || el.tagName === 'CAPTION' || el.tagName === 'LABEL' && !!el.control);
      if (!inline) flush(depth);
      return;
    }
    flush(depth);
    // A table that lays a page out is no row of data.
    const plainRow = role === 'row' && !el.querySelector('table');
    const name = plainRow ? [...el.children].map((cell) => tidy(cell.innerText)).join(' | ') : nameOf(el, role);
    if (role === 'image' && !name) return;
    entries.push({ role, name, el, depth });
    if (role === 'textbox' || role === 'iframe' || el.tagName === 'SELECT') return;
    const said = plainRow || NAMED_BY_CONTENT.has(role) && name.length <= NAME_LENGTH;
    visitChildren(el, depth + 1, said);
    flush(depth + 1);
  }
  if (root) visit(root, 0, false);
  flush(0);
  return entries;
}
