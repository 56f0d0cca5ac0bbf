// Gives a document's content as Markdown.

const escaped = (text) => text.replace(/[\\[\]`*]/g, '\\$&');
const linkTo = (text, href) => `[${text}](${href.replace(/[()]/g, (c) => `%${c.charCodeAt(0).toString(16)}`)})`;

function markdownTable(table) {
  const rows = [...table.querySelectorAll('tr,[role=row]')].filter((row) => row.checkVisibility() && row.closest('table,[role=table],[role=grid]') === table)
    .map((row) => [...row.children].flatMap((cell) => [tidy(cell.innerText).replaceAll('|', '\\|'), ...Array(Math.min(cell.colSpan ?? 1, 50) - 1).fill('')]));
  if (rows.length) rows.splice(1, 0, rows[0].map(() => '---'));
  return rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

// In a list or a quote, the lines after the first line up under it.
const hanging = (mark, text, rest = ' '.repeat(mark.length)) => mark + text.trim().replace(/\n{2,}/g, '\n').replaceAll('\n', `\n${rest}`);

function markdown(el, root) {
  const style = styleOf(el), tag = el.tagName;
  if (!style || /^(SELECT|TEXTAREA|svg)$/.test(tag) || el !== root && /^(NAV|ASIDE)$/.test(tag)) return '';
  if (tag === 'PRE') return `\n\n~~~~\n${el.innerText.trimEnd()}\n~~~~\n\n`;
  if (tag === 'CODE') return `\`${tidy(el.innerText)}\``;
  if (tag === 'IMG') return el.alt ? `[image: ${escaped(tidy(el.alt))}]` : '';
  if (tag === 'BR') return '\n';
  if (roleOf(el) === 'table' && !el.querySelector('table')) return `\n\n${markdownTable(el)}\n\n`;
  let text = '';
  for (const node of childrenOf(el)) {
    const part = node.nodeType === Node.TEXT_NODE ? escaped(node.data.replace(/\s+/g, ' ')) : node.nodeType === Node.ELEMENT_NODE ? markdown(node, root) : '';
    text += !text && !isInline(el, style) || text.endsWith('\n') ? part.replace(/^ /, '') : part;
  }
  if (!text.trim()) return text && ' ';
  if (/^H[1-6]$/.test(tag)) return `\n\n${'#'.repeat(tag[1])} ${tidy(text)}\n\n`;
  if (tag === 'A' && /^(https?|mailto):/.test(el.href)) return linkTo(tidy(text), el.href);
  if (tag === 'B' || tag === 'STRONG') return text.replace(text.trim(), (inner) => `**${inner}**`);
  if (tag === 'I' || tag === 'EM') return text.replace(text.trim(), (inner) => `*${inner}*`);
  if (tag === 'LI') return `${hanging(el.parentElement?.tagName === 'OL' ? '1. ' : '- ', text)}\n`;
  if (tag === 'BLOCKQUOTE') return `\n\n${hanging('> ', text, '> ')}\n\n`;
  return style.display.startsWith('inline') || style.display === 'contents' ? text : `\n\n${text.trim()}\n\n`;
}

function extract({ ref, format, budget }) {
  const root = ref || format !== 'text' ? rootOf(ref) : deepQuery(document, 'main,[role=main]').find(styleOf) ?? rootOf();
  const within = (selector) => [...(root.matches(selector) ? [root] : []), ...deepQuery(root, selector)].filter((el) => el.checkVisibility());
  const text = {
    text: () => markdown(root, root).replace(/ +\n/g, '\n').replace(/\n{3,}/g, '\n\n').trim(),
    links: () => [...new Set(within('a[href]').filter((a) => /^(https?|mailto|file):/.test(a.href)).map((a) => linkTo(escaped(nameOf(a, 'link')), a.href)))].join('\n'),
    tables: () => within('table,[role=table],[role=grid]').map(markdownTable).join('\n\n'),
  }[format]();
  return { texts: [text.slice(0, budget).toWellFormed()], cut: text.length > budget, title: document.title };
}

const steps = { outline, mark, changes, locate, candidates, aim, throughFrame, hovered, box, view, focused, focus, choose, fill, settle, passwords, extract };

globalThis.deskhand = {
  elementOf,
  async run(step, args, firstFreeRef) {
    nextRef = firstFreeRef;
    try {
      return { ...await steps[step](args), nextRef };
    } catch (problem) {
      return { problem: problem instanceof Error || problem instanceof DOMException ? { invalid: problem.message } : problem, nextRef };
    }
  },
};
