/** JSON-RPC over a pair of streams, framed as LSP frames it. */

"use strict";

/** @import { Readable, Writable } from "node:stream" */
/** @import { CancellationToken } from "vscode" */

/**
 * A method's name. `signature` is never set: it carries the types.
 * @template Params
 * @template [Result=void]
 * @typedef {{ method: string; signature?: (params: Params) => Result }} Method
 */

/**
 * @typedef {object} Message
 * @property {number | string} [id]
 * @property {string} [method]
 * @property {unknown} [params]
 * @property {unknown} [result]
 * @property {{ code?: number; message: string }} [error]
 */

const HEADER_END = "\r\n\r\n";
const METHOD_NOT_FOUND = -32601;
const INTERNAL_ERROR = -32603;
const CLOSED = "The Pillion server went away before it answered.";

/**
 * Messages are written at once, so they arrive in the order of the calls: no request or answer overtakes a change to
 * a document. Those that come in are handled in order too, and none waits for an earlier handler to finish.
 */
class Connection {
  /** @type {Map<string, (params: any) => unknown>} */
  #handlers = new Map();
  /** @type {Map<Message["id"], (answer: Message) => void>} */
  #waiting = new Map();
  #lastId = 0;
  #isClosed = false;
  /** @type {Buffer[]} */
  #unread = [];
  /** How many bytes the first unread message still lacks. */
  #lacking = 0;
  #output;

  /**
   * @param {Readable} input
   * @param {Writable} output
   * @param {(error: unknown) => void} onGarbled Called once if the input is not JSON-RPC. That closes the connection.
   */
  constructor(input, output, onGarbled) {
    this.#output = output;
    // The other end has gone, and whoever started it hears of that.
    output.on("error", () => {});
    input.on("data", (chunk) => {
      try {
        if (!this.#isClosed) this.#receive(chunk);
      } catch (error) {
        onGarbled(error);
        this.close();
      }
    });
  }

  /**
   * Takes the requests or the notifications of one method.
   * @template Params, Result
   * @param {Method<Params, Result>} method
   * @param {(params: Params) => NoInfer<Result | Promise<Result>>} handler
   */
  handle({ method }, handler) {
    this.#handlers.set(method, handler);
  }

  /**
   * Does nothing once the connection is closed.
   * @template Params
   * @param {Method<Params>} method
   * @param {NoInfer<Params>} params
   */
  notify({ method }, params) {
    this.#send({ method, params });
  }

  /**
   * A cancelled request still ends with the server's answer.
   * @template Params, Result
   * @param {Method<Params, Result>} method
   * @param {NoInfer<Params>} params
   * @param {CancellationToken} [token]
   * @returns {Promise<Result>}
   */
  async request({ method }, params, token) {
    if (this.#isClosed) throw new Error(CLOSED);
    const id = ++this.#lastId;
    /** @type {Promise<Message>} */
    const answer = new Promise((resolve) => this.#waiting.set(id, resolve));
    this.#send({ id, method, params });
    const cancelling = token?.onCancellationRequested(() => this.#send({ method: "$/cancelRequest", params: { id } }));
    const { result, error } = await answer;
    cancelling?.dispose();
    this.#waiting.delete(id);
    if (error) throw new Error(error.message);
    return /** @type {Result} */ (result);
  }

  /** Fails the requests that have no answer yet. */
  close() {
    this.#isClosed = true;
    for (const settle of this.#waiting.values()) settle({ error: { message: CLOSED } });
  }

  /** @param {Message} message */
  #send(message) {
    if (this.#isClosed) return;
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.#output.write(`Content-Length: ${Buffer.byteLength(body)}${HEADER_END}${body}`);
  }

  /** @param {Buffer} chunk */
  #receive(chunk) {
    this.#unread.push(chunk);
    this.#lacking -= chunk.length;
    if (this.#lacking > 0) return;
    let data = Buffer.concat(this.#unread);
    for (let body = findBody(data); body; body = findBody(data)) {
      this.#lacking = body.end - data.length;
      if (this.#lacking > 0) break;
      const { id, method, params, result, error } = JSON.parse(data.toString("utf8", body.start, body.end));
      // Each has a turn of its own, so that whatever awaited an answer has run before the next message is handled.
      setImmediate(() => this.#take({ id, method, params, result, error }));
      data = data.subarray(body.end);
    }
    this.#unread = [data];
  }

  /** @param {Message} message */
  async #take(message) {
    if (this.#isClosed) return;
    const { id, method, params } = message;
    if (method === undefined) return this.#waiting.get(id)?.(message);
    const handler = this.#handlers.get(method);
    if (id === undefined) return void handler?.(params);
    if (!handler) return this.#send({ id, error: { code: METHOD_NOT_FOUND, message: `Unknown method ${method}` } });
    try {
      this.#send({ id, result: (await handler(params)) ?? null });
    } catch (error) {
      this.#send({ id, error: { code: INTERNAL_ERROR, message: String(error) } });
    }
  }
}

/**
 * Where the first message's body lies, if its header is complete.
 * @param {Buffer} data
 * @returns {{ start: number; end: number } | undefined}
 */
function findBody(data) {
  const headerLength = data.indexOf(HEADER_END);
  if (headerLength < 0) return undefined;
  const length = /^Content-Length: *(\d+)$/im.exec(data.toString("latin1", 0, headerLength));
  if (!length) throw new Error("a header has no Content-Length");
  const start = headerLength + HEADER_END.length;
  return { start, end: start + Number(length[1]) };
}

exports.Connection = Connection;
