/** One `pillion serve` process, and JSON-RPC with it. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { type Params, Refusal, type RefusalData } from "./protocol.ts";

/** The server went away, or was given up on, with the request in flight. */
export class Lost extends Refusal {
  constructor(cause: string) {
    super(cause, { reason: "server_failed" });
  }
}

export const CANCELLED_UNSENT = "The request was cancelled. Nothing was changed.";

/** A JSON-RPC response or notification. */
interface Message {
  id: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string; data?: RefusalData };
}

// A commit that has begun goes through when it is cancelled, and its answer is worth a short wait.
const CANCEL_GRACE_MS = 2000;
const MAX_STDERR = 2000;
const WENT_AWAY = "The Pillion server went away before it answered";

/** A `pillion serve` process and the requests that it has yet to answer. */
export class Connection {
  /** Resolves when the process is gone. */
  readonly ended: Promise<void>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting = new Map<number, (outcome: Message | Lost) => void>();
  private readonly notified: (method: string, params: unknown) => void;
  private lost: Lost | undefined;
  private lastId = 0;
  private chunks: Buffer[] = [];
  private buffered = 0;
  private bodyLength: number | undefined;

  constructor(command: string, cwd: string, notified: (method: string, params: unknown) => void) {
    this.notified = notified;
    this.child = spawn(command, ["serve"], { cwd });
    let stderr = "";
    this.child.stderr.on("data", (data) => (stderr = (stderr + data).slice(-MAX_STDERR)));
    this.child.stdin.on("error", () => {}); // The process has ended, which `close` reports.
    this.child.stdout.on("data", (data: Buffer) => {
      try {
        this.receive(data);
      } catch (error) {
        this.close(`\`${command} serve\` does not speak Pillion's protocol: ${error}.`);
      }
    });
    this.child.on("error", (error: NodeJS.ErrnoException) => {
      const advice = "Install it, then run `pillion setup pi`.";
      const isMissing = error.code === "ENOENT";
      this.close(isMissing ? `Pillion is not installed: there is no \`${command}\`. ${advice}` : `${error.message}.`);
    });
    this.ended = new Promise((resolve) => {
      this.child.on("close", (code, signal) => {
        this.close(stderr.trim().split("\n").at(-1) || `\`${command} serve\` ended with ${signal ?? code}.`);
        resolve();
      });
    });
  }

  get isOpen(): boolean {
    return !this.lost;
  }

  async request<T>(method: string, params: Params, signal?: AbortSignal): Promise<T> {
    if (this.lost) throw this.lost;
    if (signal?.aborted) throw new Refusal(CANCELLED_UNSENT);
    const id = ++this.lastId;
    let timer: NodeJS.Timeout | undefined;
    const cancel = () => {
      this.send({ method: "$/cancelRequest", params: { id } });
      timer = setTimeout(() => this.waiting.get(id)?.(new Lost("The request was cancelled.")), CANCEL_GRACE_MS);
    };
    signal?.addEventListener("abort", cancel);
    const outcome = await new Promise<Message | Lost>((resolve) => {
      this.waiting.set(id, resolve);
      this.send({ id, method, params });
    });
    signal?.removeEventListener("abort", cancel);
    clearTimeout(timer);
    this.waiting.delete(id);
    if (outcome instanceof Lost) throw outcome;
    if (outcome.error) throw new Refusal(outcome.error.message, outcome.error.data);
    return outcome.result as T;
  }

  close(cause: string): void {
    const lost = (this.lost ??= new Lost(cause));
    this.child.kill();
    for (const settle of this.waiting.values()) settle(lost);
  }

  private send(message: object): void {
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    this.child.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
  }

  private receive(data: Buffer): void {
    this.chunks.push(data);
    this.buffered += data.length;
    if (this.buffered < (this.bodyLength ?? 0)) return;
    let rest = Buffer.concat(this.chunks);
    for (;;) {
      if (this.bodyLength === undefined) {
        const end = rest.indexOf("\r\n\r\n");
        if (end < 0) break;
        this.bodyLength = Number(/Content-Length: (\d+)/i.exec(rest.toString("latin1", 0, end))?.[1] ?? 0);
        rest = rest.subarray(end + 4);
      }
      if (rest.length < this.bodyLength) break;
      this.take(JSON.parse(rest.toString("utf8", 0, this.bodyLength)));
      rest = rest.subarray(this.bodyLength);
      this.bodyLength = undefined;
    }
    this.chunks = [rest];
    this.buffered = rest.length;
  }

  private take(message: Message): void {
    // This is the relay's answer for a daemon that died. It is about to exit itself.
    if (message.error?.message.startsWith(WENT_AWAY)) this.close(`${WENT_AWAY}.`);
    else if (message.method) this.notified(message.method, message.params);
    else this.waiting.get(message.id)?.(message);
  }
}
