/** What agents have proved and have left to do: a view, and a status item for the one that was active last. */

import * as vscode from "vscode";
import * as protocol from "./protocol";
import type { Servers } from "./servers";
import { withoutIcons, withoutLinks } from "./text";

const REFRESH_PAUSE_MS = 300;
const VERDICT_ICONS: Record<string, string> = { passed: "pass", failed: "error" };
const TODO_ICONS = { pending: "circle-large-outline", in_progress: "play-circle", done: "pass", blocked: "stop-circle" };

interface Row extends vscode.TreeItem {
  rows?: Row[];
}

/** The Sessions view and its status item. */
export class Sessions implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly item = vscode.window.createStatusBarItem("verdict", vscode.StatusBarAlignment.Left);
  private readonly owned: vscode.Disposable[];
  private sessions: protocol.Session[] = [];
  private refreshTimer?: NodeJS.Timeout;

  constructor(private readonly servers: Servers) {
    this.item.name = "Pillion Verdict";
    this.item.command = "pillion.sessions.focus";
    this.owned = [
      this.changes,
      this.item,
      vscode.window.registerTreeDataProvider("pillion.sessions", this),
      servers.onDidLog((event) => this.take(event)),
    ];
  }

  getChildren(parent?: Row): Row[] {
    return parent?.rows ?? this.sessions.map(rowOf);
  }

  getTreeItem(row: Row): vscode.TreeItem {
    return row;
  }

  dispose(): void {
    clearTimeout(this.refreshTimer);
    for (const each of this.owned) each.dispose();
  }

  private take({ name, data }: protocol.Logged): void {
    if (name === "quest") return void vscode.window.showInformationMessage(withoutLinks(String(data.message)));
    // A change matters only once there is a verdict that it could revoke.
    if (!this.sessions.length && name !== "verdict" && name !== "todo") return;
    this.refreshTimer ??= setTimeout(() => void this.refresh(), REFRESH_PAUSE_MS);
  }

  private async refresh(): Promise<void> {
    this.refreshTimer = undefined;
    const asked = this.servers.leaders.map((server) => server.call(protocol.sessions, { housekeeping: true }));
    this.sessions = (await Promise.allSettled(asked))
      .flatMap((answer) => (answer.status === "fulfilled" ? answer.value.sessions : []))
      .filter(summaryOf);
    const [latest] = this.sessions;
    if (latest) {
      this.item.text = `$(${iconOf(latest)}) ${withoutIcons(latest.name)}: ${summaryOf(latest)}`;
      this.item.show();
    } else {
      this.item.hide();
    }
    await vscode.commands.executeCommand("setContext", "pillion.hasSessions", Boolean(latest));
    this.changes.fire();
  }
}

function summaryOf({ verdict, revoked, todos }: protocol.Session): string {
  const progress = todos?.length && `${todos.filter(({ status }) => status === "done").length}/${todos.length} todos`;
  return [revoked.length ? "pass revoked" : verdict, progress].filter(Boolean).join(" · ");
}

function iconOf({ verdict, revoked }: protocol.Session): string {
  return verdict ? (!revoked.length && VERDICT_ICONS[verdict]) || "warning" : "checklist";
}

function rowOf(session: protocol.Session): Row {
  const row = (icon: string, label: string): Row => ({ label, tooltip: label, iconPath: new vscode.ThemeIcon(icon) });
  const rows = [
    ...session.revoked.map((path) => row("warning", `Changed since it passed: ${path}`)),
    ...session.unmet.map(({ what }) => row("error", `Unmet: ${what}`)),
    ...session.doubts.map((doubt) => row("question", `Not proved: ${doubt}`)),
    ...(session.todos?.map(({ id, text, status }) => row(TODO_ICONS[status], `${id}. ${text}`)) ?? []),
    ...(session.todosProblem ? [row("error", session.todosProblem)] : []),
  ];
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const collapsibleState = rows.length ? Expanded : None;
  return { ...row(iconOf(session), session.name), description: summaryOf(session), collapsibleState, rows };
}
