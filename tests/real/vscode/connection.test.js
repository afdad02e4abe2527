"use strict";

const assert = require("node:assert/strict");
const { EventEmitter } = require("node:events");
const { test } = require("node:test");
const { setImmediate: nextTurn } = require("node:timers/promises");
const { Connection } = require("../../../editors/vscode/src/connection");

function framed(...messages) {
  const bodies = messages.map((message) => JSON.stringify(message));
  const header = (body) => `Content-Length: ${Buffer.byteLength(body)}\r\nContent-Type: application/json\r\n\r\n`;
  return Buffer.from(bodies.map((body) => header(body) + body).join(""));
}

function connect() {
  const [input, output, sent, garbled] = [new EventEmitter(), new EventEmitter(), [], []];
  output.write = (text) => {
    const [header, body] = text.split("\r\n\r\n");
    assert.equal(header, `Content-Length: ${Buffer.byteLength(body)}`);
    const { jsonrpc, ...message } = JSON.parse(body);
    assert.equal(jsonrpc, "2.0");
    sent.push(message);
  };
  const wire = new Connection(input, output, (error) => garbled.push(error));
  return { wire, output, sent, garbled, feed: (data) => input.emit("data", data) };
}

test("messages are whole and in order wherever the stream is cut", async () => {
  const texts = ["😀 é", "\r\n\r\nContent-Length: 1\r\n\r\n", "", "x".repeat(300)];
  const data = framed(...texts.map((params) => ({ method: "note", params })));
  for (let size = 1; size <= data.length; size++) {
    const { wire, feed } = connect();
    const heard = [];
    wire.handle({ method: "note" }, (text) => heard.push(text));
    for (let at = 0; at < data.length; at += size) feed(data.subarray(at, at + size));
    await nextTurn();
    assert.deepEqual(heard, texts);
  }
});

test("an answer follows the changes before it, and a slow handler holds up no other", async () => {
  const { wire, feed, sent } = connect();
  let finish;
  wire.handle({ method: "slow" }, () => new Promise((resolve) => (finish = resolve)));
  wire.handle({ method: "broken" }, () => assert.fail());
  feed(framed({ id: "a", method: "slow" }, { id: 0, method: "broken" }, { id: 1, method: "new" }, { method: "new" }));
  await nextTurn();
  wire.notify({ method: "change" }, { text: "é" });
  finish();
  await nextTurn();
  assert.deepEqual(
    sent.map((message) => (message.error ? [message.id, message.error.code] : message)),
    [[0, -32603], [1, -32601], { method: "change", params: { text: "é" } }, { id: "a", result: null }],
  );
});

test("what awaits an answer runs before the next message is handled", async () => {
  const { wire, feed } = connect();
  const order = [];
  wire.handle({ method: "note" }, () => order.push("note"));
  void wire.request({ method: "ask" }, {}).then((result) => order.push(result));
  feed(framed({ id: 1, result: "answer" }, { method: "note" }));
  await nextTurn();
  assert.deepEqual(order, ["answer", "note"]);
});

test("a cancelled request tells the server, and ends with its answer", async () => {
  const { wire, feed, sent } = connect();
  let cancel;
  const token = { onCancellationRequested: (listener) => ((cancel = listener), { dispose: () => (cancel = null) }) };
  const asked = wire.request({ method: "ask" }, {}, token);
  cancel();
  assert.deepEqual(sent.at(-1), { method: "$/cancelRequest", params: { id: 1 } });
  feed(framed({ id: 1, error: { code: -32800, message: "Cancelled." } }));
  await assert.rejects(asked, { message: "Cancelled." });
  assert.equal(cancel, null);
});

for (const junk of ["Usage: pillion\r\n\r\n", "Content-Length: 2\r\n\r\n{]", "Content-Length: 4\r\n\r\nnull"]) {
  test(`${JSON.stringify(junk)} closes the connection, and nothing waits for ever`, async () => {
    const { wire, feed, output, sent, garbled } = connect();
    const asked = wire.request({ method: "ask" }, {});
    feed(Buffer.from(junk));
    feed(Buffer.from(junk));
    output.emit("error", new Error("EPIPE"));
    await assert.rejects(asked);
    await assert.rejects(wire.request({ method: "ask" }, {}));
    wire.notify({ method: "note" }, {});
    assert.deepEqual([garbled.length, sent.length], [1, 1]);
  });
}
