/** One folder's `pillion serve`, started again when it dies. */

"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { Buffers } = require("./buffers");
const { Connection } = require("./connection");
const { resolveName } = require("./paths");
const { configuredProgram } = require("./program");
const protocol = require("./protocol");
const { messageOf, withoutLinks } = require("./text");

/** @import { ChildProcessWithoutNullStreams } from "node:child_process" */
/** @import * as lsp from "vscode-languageserver-protocol" */
/** @import { Method } from "./connection" */

/** One pause for each restart that is allowed within the window. */
const RESTART_PAUSES_MS = [0, 250, 500, 1000, 2000];
const RESTART_WINDOW_MS = 180_000;
/** After that. To give up would leave agents reading the disk under unsaved text. */
const RETRY_MS = 30_000;
const HANDSHAKE_MS = 60_000;
const KEPT_STDERR_CHARACTERS = 2000;

/**
 * @typedef {{ kind: "starting" }
 *   | { kind: "ready"; root: string; wire: Connection; buffers: Buffers }
 *   | { kind: "missing" | "failed"; problem: string }} State
 */

/**
 * @typedef {object} Listener
 * @property {(server: Server) => void} changed
 * @property {(server: Server, commit: protocol.CommitNotice) => void} committed
 * @property {(server: Server, event: protocol.Logged) => void} logged
 */

/**
 * One folder's `pillion serve` process and the connection to it.
 * @implements {vscode.Disposable}
 */
class Server {
  /** @type {State} */
  state = { kind: "starting" };
  /**
   * What the daemon is busy with, by progress token.
   * @readonly
   * @type {Map<lsp.ProgressToken, string>}
   */
  progress = new Map();
  /** @readonly */
  folder;
  /** @readonly */
  program;
  /** @type {ChildProcessWithoutNullStreams | undefined} */
  #child;
  /** @type {NodeJS.Timeout | undefined} */
  #restartTimer;
  /** @type {number[]} */
  #deaths = [];
  #isDisposed = false;
  #listener;

  /**
   * @param {string} folder
   * @param {Listener} listener
   */
  constructor(folder, listener) {
    this.folder = folder;
    this.#listener = listener;
    this.program = configuredProgram(folder);
    void this.#run();
  }

  /** @returns {string} */
  get name() {
    return path.basename(this.folder);
  }

  /** @returns {string | undefined} */
  get root() {
    return this.state.kind === "ready" ? this.state.root : undefined;
  }

  /**
   * @param {string} name
   * @returns {vscode.Uri}
   */
  uriOf(name) {
    return vscode.Uri.file(resolveName(this.folder, name));
  }

  /**
   * @template Params, Result
   * @param {Method<Params, Result>} tool
   * @param {NoInfer<Params>} params
   * @param {vscode.CancellationToken} [token]
   * @returns {Promise<Result>}
   */
  async call(tool, params, token) {
    if (this.state.kind === "ready") return this.state.wire.request(tool, params, token);
    throw new Error(this.state.kind === "starting" ? "Pillion is still starting. Try again." : this.state.problem);
  }

  dispose() {
    this.#isDisposed = true;
    clearTimeout(this.#restartTimer);
    if (this.state.kind === "ready") this.state.buffers.dispose();
    // This ends the relay only. The daemon finishes any commit, and releases our buffers.
    this.#child?.kill();
  }

  async #run() {
    /** @type {ChildProcessWithoutNullStreams} */
    let child;
    try {
      this.#child = child = spawn(this.program, ["serve"], { cwd: this.folder });
      await once(child, "spawn");
    } catch (error) {
      return this.#enter(this.#whyNotStarted(error));
    }
    let complaint = "";
    child.stderr
      .setEncoding("utf8")
      .on("data", (text) => (complaint = (complaint + text).slice(-KEPT_STDERR_CHARACTERS)));
    const wire = new Connection(child.stdout, child.stdin, (error) => {
      complaint = `It does not speak Pillion's protocol: ${messageOf(error)}.`;
      child.kill();
    });
    const buffers = new Buffers(wire);
    const deadline = setTimeout(() => {
      complaint ||= "It did not answer.";
      child.kill();
    }, HANDSHAKE_MS);

    child.once("close", (code, signal) => {
      clearTimeout(deadline);
      buffers.dispose();
      wire.close();
      this.progress.clear();
      this.#restart(complaint.trim() || `It ended with ${signal ?? `status ${code}`}.`);
    });
    try {
      this.#enter({ kind: "ready", root: await this.#handshake(wire), wire, buffers });
    } catch (error) {
      complaint ||= messageOf(error);
      child.kill();
    } finally {
      clearTimeout(deadline);
    }
  }

  /**
   * Returns the workspace's root, which may lie above the folder.
   * @param {Connection} wire
   * @returns {Promise<string>}
   */
  async #handshake(wire) {
    wire.handle(protocol.didCommit, (commit) => this.#listener.committed(this, commit));
    wire.handle(protocol.didLog, (event) => this.#listener.logged(this, event));
    wire.handle(protocol.showMessage, ({ message }) => {
      void vscode.window.showWarningMessage(withoutLinks(message));
    });
    wire.handle(protocol.createProgress, () => {});
    wire.handle(protocol.progress, ({ token, value }) => {
      if (value.kind === "end") this.progress.delete(token);
      else this.progress.set(token, value.message ?? "working");
      this.#listener.changed(this);
    });
    await wire.request(protocol.initialize, {
      processId: process.pid,
      clientInfo: { name: "VS Code", version: vscode.version },
      rootUri: vscode.Uri.file(this.folder).toString(),
      capabilities: {
        workspace: { applyEdit: true, workspaceEdit: { documentChanges: true } },
        window: { workDoneProgress: true },
      },
      initializationOptions: { editor: true, session: protocol.SESSION, events: protocol.EVENTS },
    });
    wire.notify(protocol.initialized, {});
    return (await wire.request(protocol.status, {})).root;
  }

  /** @param {string} complaint */
  #restart(complaint) {
    if (this.#isDisposed) return;
    const now = Date.now();
    this.#deaths = [...this.#deaths.filter((time) => now - time < RESTART_WINDOW_MS), now];
    const pause = this.state.kind === "failed" ? undefined : RESTART_PAUSES_MS[this.#deaths.length - 1];
    if (pause !== undefined) {
      this.#enter({ kind: "starting" });
    } else if (this.state.kind !== "failed") {
      const count = `${this.#deaths.length} times in ${this.name}`;
      const problem = `Pillion stopped ${count}, and is now tried every ${RETRY_MS / 1000} s. ${complaint}`;
      this.#enter({ kind: "failed", problem });
    }
    if (pause === undefined) this.#deaths = [];
    this.#restartTimer = setTimeout(() => void this.#run(), pause ?? RETRY_MS);
  }

  /**
   * @param {unknown} error
   * @returns {State}
   */
  #whyNotStarted(error) {
    if (!fs.existsSync(this.folder))
      return { kind: "failed", problem: `Pillion cannot start: ${this.folder} is gone.` };
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ENOENT") {
      return { kind: "failed", problem: `Pillion cannot run "${this.program}": ${messageOf(error)}.` };
    }
    const where = path.isAbsolute(this.program) ? "does not exist" : "is not on PATH";
    const problem = `Pillion is not installed: "${this.program}" ${where}. Install it, or say where it is in the pillion.path setting.`;
    return { kind: "missing", problem };
  }

  /** @param {State} state */
  #enter(state) {
    if (this.#isDisposed) return;
    this.state = state;
    this.#listener.changed(this);
  }
}

exports.Server = Server;
