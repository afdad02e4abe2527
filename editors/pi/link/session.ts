/** One Pi session's link to Pillion. It outlives any server process. */

import { EventEmitter, once } from "node:events";
import { pathToFileURL } from "node:url";
import { CANCELLED_UNSENT, Connection, Lost } from "./connection.ts";
import { type Declaration, type Logged, type Params, Refusal, type Result, type Shown } from "./protocol.ts";
import { Seen } from "./seen.ts";

const MAYBE_CHANGED =
  "The change may or may not have been made, and was not sent again. " +
  "Read the files, or check `pillion history`, before you repeat it.";

/** A named Pillion session, which connects again when its server dies. */
export class Session extends EventEmitter<{ connected: []; disconnected: []; logged: [Logged] }> {
  readonly name: string;
  private readonly command: string;
  private readonly cwd: string;
  private readonly events: string[];
  private connection: Connection | undefined;
  private opening: Promise<Connection> | undefined;
  private isClosed = false;
  /** What the server counts as seen, as far as this client can tell. Unknown until it is first replaced. */
  private seen: Seen | undefined;

  /** `events` are the names of those that `logged` is to tell of. */
  constructor(command: string, cwd: string, name: string, events: string[]) {
    super();
    this.command = command;
    this.cwd = cwd;
    this.name = name;
    this.events = events;
  }

  /** For requests that change nothing: these are sent once more if the server dies. */
  async ask<T>(method: string, params: Params = {}, signal?: AbortSignal): Promise<T> {
    const connection = await this.connected(signal);
    try {
      return await connection.request<T>(method, params, signal);
    } catch (error) {
      if (!(error instanceof Lost) || signal?.aborted) throw error;
      return (await this.connected(signal)).request<T>(method, params, signal);
    }
  }

  /** For requests that must not be sent twice. */
  async change<T = Result>(method: string, params: Params, signal?: AbortSignal): Promise<T> {
    const connection = await this.connected(signal);
    try {
      return await connection.request<T>(method, params, signal);
    } catch (error) {
      throw error instanceof Lost ? new Lost(`${error.message} ${MAYBE_CHANGED}`) : error;
    }
  }

  /** The extension's own question, which is not logged as the agent's and is not worth starting a server for. */
  async peek<T>(method: string, params: Params = {}): Promise<T> {
    if (!this.connection) throw new Lost("The server has not been started.");
    return this.connection.request<T>(method, { ...params, housekeeping: true });
  }

  async call(tool: Declaration, params: Params, signal?: AbortSignal): Promise<Result> {
    const action = params.action ?? tool.schema.properties.action?.default;
    try {
      const result = await (tool.readOnly || tool.readOnlyActions.includes(action as string)
        ? this.ask<Result>(tool.method, params, signal)
        : this.change(tool.method, params, signal));
      this.seen?.add(result.shown ?? []);
      return result;
    } catch (error) {
      if (error instanceof Refusal) this.seen?.add(error.data.shown ?? []);
      throw error;
    }
  }

  /** Make the server count these lines as seen, and no others. `earlier` gives the revisions known without lines. */
  restore(seen: Seen, earlier: () => Shown[]): void {
    if (this.seen?.hasSameLines(seen)) return;
    this.seen = new Seen();
    this.seen.add([...earlier(), ...seen.entries()]);
    // A connection that is opened later starts with this. Requests run in order, so nothing has to wait for it.
    if (this.connection?.isOpen) void this.sendSeen(this.connection);
  }

  close(): void {
    this.isClosed = true;
    this.removeAllListeners();
    this.connection?.close("The session has ended.");
  }

  private async connected(signal?: AbortSignal): Promise<Connection> {
    if (this.isClosed) throw new Refusal("The session has ended.");
    if (!this.opening && this.connection?.isOpen) return this.connection;
    this.opening ??= this.open().finally(() => (this.opening = undefined));
    if (!signal) return this.opening;
    const cancelled = once(signal, "abort").then(() => {
      throw new Refusal(CANCELLED_UNSENT);
    });
    return Promise.race([this.opening, cancelled]);
  }

  private async open(): Promise<Connection> {
    const connection = (this.connection = new Connection(this.command, this.cwd, (method, params) => {
      if (method === "pillion/didLog") this.emit("logged", params as Logged);
    }));
    void connection.ended.then(() => this.connection === connection && this.emit("disconnected"));
    try {
      await connection.request("initialize", {
        processId: process.pid,
        rootUri: pathToFileURL(this.cwd).href,
        capabilities: {},
        clientInfo: { name: "Pi" },
        initializationOptions: { session: this.name, events: this.events },
      });
    } catch (error) {
      connection.close("It could not be initialized.");
      throw error;
    }
    // A daemon that was killed has forgotten its last moments.
    await this.sendSeen(connection);
    this.emit("connected");
    return connection;
  }

  private async sendSeen(connection: Connection): Promise<void> {
    if (!this.seen) return;
    try {
      await connection.request("pillion/restore", { shown: this.seen.entries() });
    } catch (error) {
      // No edit may be checked against a record that holds too much.
      connection.close(`Seen lines could not be restored: ${(error as Error).message}`);
    }
  }
}
