// A person's visit to the web panel, in the workspace of a Deskhand in the mode "ask".
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { browser, deskhand, inspect, newPage } from "./browser.mjs";

const link = (await deskhand("panel")).url;
const origin = new URL(link).origin;
const page = await newPage();
const heading = (name, on = page) => on.getByRole("heading", { name, exact: true }).waitFor();
const press = (name) => page.getByRole("button", { name, exact: true }).click();

await page.goto(link);
await heading("Run make deploy");
await page.getByText("“Undo it” will delete 1 file.").waitFor();
assert.equal(page.url(), `${origin}/`);

const edit = deskhand("call", "replace_exact", JSON.stringify({ path: "main.go", old: "41", new: "42" }));
await page.getByText("+const answer = 42").waitFor();
await page.getByRole("button", { name: "Allow once", disabled: false }).waitFor();
await inspect(page, "panel-busy");
await press("It did not happen");
await page.getByText("No operation was left half done.").waitFor();
await page.getByRole("button", { name: "Allow once", disabled: false }).press("Enter");
assert.equal((await edit).ok, true);

// An agent's text stays text, and its Allow buttons start out disarmed.
await page.getByText("Nothing is waiting.").waitFor();
const born = page.evaluate(() => new Promise((tell) => {
  const list = document.getElementById("approvals");
  new MutationObserver(() => tell(list.querySelector(".primary")?.ariaDisabled)).observe(list, { childList: true });
}));
await page.evaluate(() => {}); // the observer is in place
const command = deskhand("call", "run_shell", JSON.stringify({ command: "show '<img src=x onerror=alert(1)>\u202eevil'" }));
assert.equal(await born, "true");
assert.equal(await page.getByRole("group", { name: "The command" }).textContent(), "show '<img src=x onerror=alert(1)>\\u{202E}evil'\n");
await page.getByRole("textbox").fill("not today");
await press("Deny");
assert.match(JSON.stringify(await command), /denied this call: not today/);

const several = ["a", "b"].map((path) => deskhand("call", "write_file", JSON.stringify({ path, content: "" })));
await page.getByRole("button", { name: "Deny all" }).waitFor();
await inspect(page, "panel-several");
await press("Deny all");
for (const call of several) assert.match(JSON.stringify(await call), /denied this call/);

await press("Stop");
await heading("Stopped");
assert.equal((await deskhand("status")).state, "stopped");
await press("Restart");
await heading("Running");
await page.reload();
await page.getByText("the user answered").waitFor();
assert.equal(await page.title(), "Deskhand panel");
await inspect(page, "panel-idle");

const second = await newPage();
await second.goto(link);
await heading("This page needs a new link", second);
await inspect(second, "panel-signed-out");

// A page on another local port can neither frame it nor use a key.
const { key } = await deskhand("panel", "key");
await heading("This page needs a new link");
const other = createServer((_, reply) => reply.setHeader("Content-Type", "text/html").end(`<iframe src="${origin}/"></iframe>`)).listen(0, "127.0.0.1");
await once(other, "listening");
await second.goto(`http://127.0.0.1:${other.address().port}/`);
assert.equal(second.frames()[1].url(), "chrome-error://chromewebdata/");
await assert.rejects(second.evaluate(([url, key]) => fetch(url, { method: "POST", headers: { "X-Control-Token": key } }), [`${origin}/api/v1/stop`, key]));
assert.equal((await deskhand("status")).state, "running");

other.close();
await browser.close();
