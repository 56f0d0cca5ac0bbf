// The official TypeScript SDK's client, driven by the Go tests: a line of JSON
// on stdin is a call, and a line on stdout is its result.
//
//   node client.mjs http URL TOKEN
//   node client.mjs stdio COMMAND [ARG...]
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [kind, target, ...rest] = process.argv.slice(2);
const transport =
  kind === "http"
    ? new StreamableHTTPClientTransport(new URL(target), {
        requestInit: { headers: { Authorization: `Bearer ${rest[0]}` } },
      })
    : new StdioClientTransport({ command: target, args: rest, env: process.env });

const client = new Client({ name: "deskhand-e2e", version: "1.0.0" });
await client.connect(transport);
await client.listTools(); // the SDK checks every schema against its own

for await (const line of createInterface({ input: process.stdin })) {
  const { id, name, args } = JSON.parse(line);
  client
    .callTool({ name, arguments: args })
    .then(
      (result) => ({ id, texts: result.content.map((block) => block.text) }),
      (error) => ({ id, failure: String(error) }),
    )
    .then((outcome) => console.log(JSON.stringify(outcome)));
}
await client.close();
