// Draws what the operator's API says, and sends it what the user chose.
import { approvalCard, recoveryCard, visible, withCode } from "./cards.js";

const byId = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
const unreachable = "Deskhand does not answer. This page keeps trying.";

// A screen reader repeats a text that is set again.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// The key is no cookie, which every port of this computer would be sent.
async function request(method, path, body, key = sessionStorage.getItem("key") ?? "") {
  const response = await fetch(path, { method, headers: { "X-Control-Token": key }, body: body && JSON.stringify(body) });
  if (response.ok) return response;
  const { message, hint } = await response.json();
  throw Object.assign(new Error(visible(`${message}. ${hint ?? ""}`)), { status: response.status });
}

const get = async (route) => (await request("GET", `/api/v1/${route}`)).json();

async function post(route, body) {
  try {
    await request("POST", `/api/v1/${route}`, body);
    setText("failure", "");
  } catch (error) {
    setText("failure", error.status ? error.message : unreachable);
  }
}

// A card that has just come or moved must not take a click meant for another.
let arming;
function disarm() {
  const set = (state) => document.querySelectorAll("[data-arms]").forEach((button) => (button.ariaDisabled = state));
  set("true");
  clearTimeout(arming);
  if (document.hasFocus()) arming = setTimeout(set, 1000, null);
}

// Cards that stay are not drawn again, so focus and typed text survive.
function drawCards(id, items, keyOf, cardOf, announce) {
  const list = byId(id);
  const cards = new Map([...list.children].map((card) => [card.dataset.key, card]));
  for (const [key, card] of cards) {
    if (items.some((item) => keyOf(item) === key)) continue;
    if (card.contains(document.activeElement)) byId(`${id}-title`).focus();
    card.remove();
    disarm();
  }
  for (const item of items.filter((item) => !cards.has(keyOf(item)))) {
    const card = cardOf(item, (body) => post(`${id}/${encodeURIComponent(keyOf(item))}`, body));
    card.dataset.key = keyOf(item);
    cards.set(keyOf(item), list.appendChild(card));
    setText("news", visible(announce(item)));
    disarm();
  }
  return cards;
}

const views = {
  async status() {
    const { health, state, version, mcp_url: address, mode, workspaces } = await get("status");
    const level = state === "stopped" && health.level === "healthy" ? "" : health.level;
    setText("version", version);
    setText("health-summary", health.summary);
    setText("health-level", level);
    Object.assign(byId("health-level"), { className: `badge ${level}`, hidden: !level });
    setText("health-detail", visible(health.detail ?? ""));
    byId("health-action").replaceChildren(...withCode(health.action ?? ""));
    setText("address", address);
    setText("mode", mode);
    setText("workspaces", workspaces.map(({ path }) => visible(path)).join("\n") || "none");
    setText("toggle", state === "running" ? "Stop" : "Start");
  },
  async approvals() {
    const requests = await get("approvals");
    const cards = drawCards("approvals", requests, (r) => r.id, approvalCard, (r) => `${r.client} asks: ${r.summary}`);
    for (const { id, waiting } of requests) cards.get(id).querySelector("[data-left]").hidden = waiting;
    byId("many").hidden = requests.length < 2;
  },
  async recovery() {
    drawCards("recovery", await get("recovery"), (o) => o.operation_id, recoveryCard, (o) => `An operation needs your word: ${o.summary}`);
  },
  async log() {
    const log = byId("log");
    const lines = await get("logs?lines=200");
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
    setText("log", lines.map(visible).join("\n"));
    if (following) log.scrollTop = log.scrollHeight;
  },
};

async function follow() {
  const events = (await request("GET", "/events")).body.pipeThrough(new TextDecoderStream()).getReader();
  if (byId("failure").textContent === unreachable) setText("failure", "");
  byId("signed-in").hidden = false;
  try {
    for (let stale = Object.keys(views), unread = ""; ; ) {
      await Promise.all(stale.map((name) => views[name]()));
      const { value, done } = await events.read();
      if (done) return;
      const lines = (unread + value).split("\n");
      unread = lines.pop();
      stale = Object.keys(views).filter((name) => lines.includes(`event: ${name}`));
    }
  } finally {
    events.cancel().catch(() => {});
  }
}

async function signIn() {
  const link = location.hash.slice(1);
  if (!link) return;
  history.replaceState(null, "", "/");
  try {
    sessionStorage.setItem("key", (await (await request("POST", "/session", null, link)).json()).key);
  } catch (error) {
    if (error.status !== 401) setText("failure", error.message);
  }
}

byId("deny-all").addEventListener("click", () => post("approvals/deny", {}));
byId("restart").addEventListener("click", () => post("restart"));
byId("toggle").addEventListener("click", () => post(byId("toggle").textContent.toLowerCase()));
addEventListener("focus", disarm);
addEventListener("blur", disarm);
addEventListener("hashchange", () => location.reload());

await signIn();
for (;;) {
  try {
    await follow();
  } catch (error) {
    if (error.status === 401) break;
    setText("failure", unreachable);
  }
  await sleep(1000);
}
if (byId("failure").textContent === unreachable) setText("failure", "");
byId("signed-in").hidden = true;
byId("signed-out").hidden = false;
