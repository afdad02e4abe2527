/** One folder's `pillion serve`, started again when it dies. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import * as lsp from "vscode-languageserver-protocol/node";
import { Buffers } from "./buffers";
import { resolveName } from "./paths";
import * as protocol from "./protocol";
import { messageOf, withoutLinks } from "./text";

/** One pause for each restart that is allowed within the window. */
const RESTART_PAUSES_MS = [0, 250, 500, 1000, 2000];
const RESTART_WINDOW_MS = 180_000;
/** After that. To give up would leave agents reading the disk under unsaved text. */
const RETRY_MS = 30_000;
const HANDSHAKE_MS = 60_000;
const KEPT_STDERR_CHARACTERS = 2000;

export type State =
  | { kind: "starting" }
  | { kind: "ready"; root: string; wire: lsp.ProtocolConnection; buffers: Buffers }
  | { kind: "missing" | "failed"; problem: string };

export interface Listener {
  changed(server: Server): void;
  committed(server: Server, commit: protocol.CommitNotice): void;
  logged(server: Server, event: protocol.Logged): void;
}

/** One folder's `pillion serve` process and the connection to it. */
export class Server implements vscode.Disposable {
  state: State = { kind: "starting" };
  /** What the daemon is busy with, by progress token. */
  readonly progress = new Map<lsp.ProgressToken, string>();
  readonly program: string;
  private child?: ChildProcessWithoutNullStreams;
  private restartTimer?: NodeJS.Timeout;
  private deaths: number[] = [];
  private isDisposed = false;

  constructor(
    readonly folder: string,
    private readonly listener: Listener,
  ) {
    this.program = configuredProgram(folder);
    void this.run();
  }

  get name(): string {
    return path.basename(this.folder);
  }

  get root(): string | undefined {
    return this.state.kind === "ready" ? this.state.root : undefined;
  }

  uriOf(name: string): vscode.Uri {
    return vscode.Uri.file(resolveName(this.folder, name));
  }

  async call<Params, Result>(
    tool: lsp.RequestType<Params, Result, unknown>,
    params: NoInfer<Params>,
    token: lsp.CancellationToken = lsp.CancellationToken.None,
  ): Promise<Result> {
    if (this.state.kind === "ready") return this.state.wire.sendRequest<Result>(tool.method, params, token);
    throw new Error(this.state.kind === "starting" ? "Pillion is still starting. Try again." : this.state.problem);
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.restartTimer);
    if (this.state.kind === "ready") this.state.buffers.dispose();
    // This ends the relay only. The daemon finishes any commit, and releases our buffers.
    this.child?.kill();
  }

  private async run(): Promise<void> {
    let child: ChildProcessWithoutNullStreams;
    try {
      this.child = child = spawn(this.program, ["serve"], { cwd: this.folder });
      await once(child, "spawn");
    } catch (error) {
      return this.enter(this.whyNotStarted(error));
    }
    let complaint = "";
    child.stderr
      .setEncoding("utf8")
      .on("data", (text) => (complaint = (complaint + text).slice(-KEPT_STDERR_CHARACTERS)));
    const wire = lsp.createProtocolConnection(child.stdout, child.stdin);
    const buffers = new Buffers(wire);
    const deadline = setTimeout(() => {
      complaint ||= "It did not answer.";
      child.kill();
    }, HANDSHAKE_MS);

    child.once("close", (code, signal) => {
      clearTimeout(deadline);
      buffers.dispose();
      wire.dispose();
      this.progress.clear();
      this.restart(complaint.trim() || `It ended with ${signal ?? `status ${code}`}.`);
    });
    try {
      this.enter({ kind: "ready", root: await this.handshake(wire), wire, buffers });
    } catch (error) {
      complaint ||= messageOf(error);
      child.kill();
    } finally {
      clearTimeout(deadline);
    }
  }

  /** Returns the workspace's root, which may lie above the folder. */
  private async handshake(wire: lsp.ProtocolConnection): Promise<string> {
    wire.onNotification(protocol.didCommit, (commit) => this.listener.committed(this, commit));
    wire.onNotification(protocol.didLog, (event) => this.listener.logged(this, event));
    wire.onNotification(lsp.ShowMessageNotification.type, ({ message }) => {
      void vscode.window.showWarningMessage(withoutLinks(message));
    });
    wire.onRequest(lsp.WorkDoneProgressCreateRequest.type, ({ token }) => this.follow(wire, token));
    wire.listen();
    await wire.sendRequest(lsp.InitializeRequest.type, {
      processId: process.pid,
      clientInfo: { name: "VS Code", version: vscode.version },
      rootUri: vscode.Uri.file(this.folder).toString(),
      capabilities: {
        workspace: { applyEdit: true, workspaceEdit: { documentChanges: true } },
        window: { workDoneProgress: true },
      },
      initializationOptions: { editor: true, session: "vscode", events: protocol.EVENTS },
    });
    await wire.sendNotification(lsp.InitializedNotification.type, {});
    return (await wire.sendRequest(protocol.status, {})).root;
  }

  private follow(wire: lsp.ProtocolConnection, token: lsp.ProgressToken): void {
    const following = wire.onProgress(lsp.WorkDoneProgress.type, token, (report) => {
      if (report.kind === "end") {
        this.progress.delete(token);
        following.dispose();
      } else {
        this.progress.set(token, report.message ?? "working");
      }
      this.listener.changed(this);
    });
  }

  private restart(complaint: string): void {
    if (this.isDisposed) return;
    const now = Date.now();
    this.deaths = [...this.deaths.filter((time) => now - time < RESTART_WINDOW_MS), now];
    const pause = this.state.kind === "failed" ? undefined : RESTART_PAUSES_MS[this.deaths.length - 1];
    if (pause !== undefined) {
      this.enter({ kind: "starting" });
    } else if (this.state.kind !== "failed") {
      const count = `${this.deaths.length} times in ${this.name}`;
      const problem = `Pillion stopped ${count}, and is now tried every ${RETRY_MS / 1000} s. ${complaint}`;
      this.enter({ kind: "failed", problem });
    }
    if (pause === undefined) this.deaths = [];
    this.restartTimer = setTimeout(() => void this.run(), pause ?? RETRY_MS);
  }

  private whyNotStarted(error: unknown): State {
    if (!fs.existsSync(this.folder))
      return { kind: "failed", problem: `Pillion cannot start: ${this.folder} is gone.` };
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") {
      return { kind: "failed", problem: `Pillion cannot run "${this.program}": ${messageOf(error)}.` };
    }
    const where = path.isAbsolute(this.program) ? "does not exist" : "is not on PATH";
    const problem = `Pillion is not installed: "${this.program}" ${where}. Install it, or say where it is in the pillion.path setting.`;
    return { kind: "missing", problem };
  }

  private enter(state: State): void {
    if (this.isDisposed) return;
    this.state = state;
    this.listener.changed(this);
  }
}

export function configuredProgram(folder: string): string {
  const uri = vscode.Uri.file(folder);
  const program = String(vscode.workspace.getConfiguration("pillion", uri).get("path") || "pillion");
  if (program.startsWith("~/")) return path.join(os.homedir(), program.slice(2));
  // A nested repository uses the program of the workspace folder that it lies in.
  const base = vscode.workspace.getWorkspaceFolder(uri) ?? vscode.workspace.workspaceFolders?.[0];
  return program.includes(path.sep) ? path.resolve(base?.uri.fsPath ?? os.homedir(), program) : program;
}
