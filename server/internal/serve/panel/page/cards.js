// What a request and an uncertain operation look like. Their text comes from
// agents, so it only ever becomes text nodes.

// The characters that could hide or reorder others, as control.Visible has them.
const hiding = /(?![ \t])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

export function visible(text) {
  const named = { "\n": "\\n", "\r": "\\r" };
  return text.replace(hiding, (c) => named[c] ?? `\\u{${c.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}}`);
}

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? visible(child) : child)));
  return made;
}

// withCode sets the commands in one of Deskhand's own sentences apart.
export const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : visible(part))).filter(Boolean);

function button(label, action, attributes = {}) {
  const made = element("button", attributes, label);
  made.addEventListener("click", () => made.ariaDisabled !== "true" && action());
  return made;
}

function block(label, lines, classOf = () => "") {
  if (!lines?.length) return null;
  const made = element("pre", { tabindex: 0, role: "group", "aria-label": label });
  for (const line of lines) {
    // Lines of one kind share a span, which keeps a long diff quick.
    if (made.lastChild?.className !== classOf(line)) made.append(element("span", { class: classOf(line) }));
    made.lastChild.append(visible(line) + "\n");
  }
  return made;
}

const linesOf = (text) => text?.replace(/\n$/, "").split("\n");
const diffClass = (line) => ({ "+": "added", "-": "removed" })[line[0]] ?? "";
const bullets = (items) => items?.length && element("ul", {}, ...items.map((item) => element("li", {}, item)));

function card(id, title, ...children) {
  return element("article", { class: "card", "aria-labelledby": `title-${id}` }, element("h3", { id: `title-${id}` }, title), ...children);
}

export function approvalCard(request, send) {
  const { preview } = request;
  const reason = element("input", { type: "text", "aria-label": "Reason for denying, which the agent reads", placeholder: "Reason for denying (optional)" });
  const workspace = element("input", { type: "checkbox" });
  const allow = (label, choice, more) => button(label, () => send({ choice, add_workspace: workspace.checked }), { "data-arms": "", ...more });
  return card(
    request.id,
    request.summary,
    element("p", { class: "quiet" }, `${request.client} asks, through ${request.tool}${request.origin ? `, in ${request.origin}` : ""}`),
    bullets(request.reasons),
    element("p", { class: request.reversibility }, request.undo_note),
    request.agent_reason && element("p", {}, "The agent says: ", element("q", {}, request.agent_reason)),
    preview.dir && element("p", {}, "In the folder ", element("code", {}, preview.dir)),
    block("The steps", preview.steps),
    block("The command", linesOf(preview.command)),
    block("Details", preview.notes?.flatMap(linesOf)),
    block("The files", preview.files),
    block("The changes", linesOf(preview.diff), diffClass),
    request.grants && element("div", { class: "quiet" }, "For an hour, or always, also allows:", bullets(request.grants)),
    request.workspace && element("label", {}, workspace, `Also make ${request.workspace} a workspace`),
    element("p", { class: "degraded", "data-left": "" }, "The agent has stopped waiting. If you allow it, it runs when the agent comes back."),
    element(
      "div",
      { class: "buttons" },
      reason,
      button("Deny", () => send({ choice: "deny", reason: reason.value })),
      request.grants && allow("Always allow", "always"),
      request.grants && allow("Allow for an hour", "hour"),
      allow(request.grants ? "Allow once" : "Allow", "once", { class: "primary" }),
    ),
  );
}

export function recoveryCard(operation, send) {
  const settle = (label, resolution) => button(label, () => send({ resolution }), { "data-arms": "" });
  return card(
    operation.operation_id,
    operation.summary,
    element("p", { class: "quiet" }, `${operation.client} began this through ${operation.tool}, ${new Date(operation.started_at).toLocaleString("sv")}. It was cut short, and it is not known whether it took effect.`),
    block("The evidence", operation.evidence),
    operation.can_undo && element("p", {}, `“Undo it” will ${operation.undo_outcome}.`),
    operation.can_choose && element("p", { class: "quiet" }, `To take back single files: deskhand undo ${operation.operation_id} --path FILE`),
    element("div", { class: "buttons" }, settle("It happened", "done"), settle("It did not happen", "not_done"), operation.can_undo && settle("Undo it", "undo")),
  );
}
