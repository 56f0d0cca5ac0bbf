// Gives a script its globals, and Go the function that turns a value into JSON.
(function (ask, print, inputJSON) {
  "use strict";
  const { parse, stringify } = JSON;

  // What JSON would lose without a word, or refuse.
  const plain = (_, value) =>
    typeof value === "bigint" || value instanceof Error ? String(value)
      : value instanceof Map ? Object.fromEntries(value)
        : value instanceof Set ? [...value]
          : value;
  const encode = value => stringify(value, plain);

  globalThis.input = parse(inputJSON);

  globalThis.call_tool = function call_tool(name, args) {
    if (typeof name !== "string" || typeof (args ?? {}) !== "object" || Array.isArray(args)) {
      throw new TypeError("call_tool takes a tool's name and an object of arguments");
    }
    const reply = parse(ask(name, encode(args ?? {}) ?? "{}"));
    // It is there at once, but may also be used as a promise.
    const promise = () => Promise.resolve({ ...reply });
    for (const method of ["then", "catch", "finally"]) {
      Object.defineProperty(reply, method, { value: (...handlers) => promise()[method](...handlers) });
    }
    return reply;
  };

  const text = value => (typeof value === "object" && !(value instanceof Error) ? encode(value) : String(value));
  const log = (...values) => print(values.map(text).join(" "));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  return encode;
})
