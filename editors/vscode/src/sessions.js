/** What agents have proved and have left to do: a view, and a status item for the one that was active last. */

"use strict";

const vscode = require("vscode");
const protocol = require("./protocol");
const { withoutIcons, withoutLinks } = require("./text");

/** @import { Servers } from "./servers" */

const REFRESH_PAUSE_MS = 300;
/** @type {Record<string, string>} */
const VERDICT_ICONS = { passed: "pass", failed: "error" };
const TODO_ICONS = {
  pending: "circle-large-outline",
  in_progress: "play-circle",
  done: "pass",
  blocked: "stop-circle",
};

/** @typedef {vscode.TreeItem & { rows?: Row[] }} Row */

/**
 * The Sessions view and its status item.
 * @implements {vscode.TreeDataProvider<Row>}
 * @implements {vscode.Disposable}
 */
class Sessions {
  /** @type {vscode.EventEmitter<void>} */
  #changes = new vscode.EventEmitter();
  /** @readonly */
  onDidChangeTreeData = this.#changes.event;
  #item = vscode.window.createStatusBarItem("verdict", vscode.StatusBarAlignment.Left);
  /** @type {vscode.Disposable[]} */
  #owned;
  /** @type {protocol.Session[]} */
  #sessions = [];
  /** @type {NodeJS.Timeout | undefined} */
  #refreshTimer;
  #servers;

  /** @param {Servers} servers */
  constructor(servers) {
    this.#servers = servers;
    this.#item.name = "Pillion Verdict";
    this.#item.command = "pillion.sessions.focus";
    this.#owned = [
      this.#changes,
      this.#item,
      vscode.window.registerTreeDataProvider("pillion.sessions", this),
      servers.onDidLog((event) => this.#take(event)),
    ];
  }

  /**
   * @param {Row} [parent]
   * @returns {Row[]}
   */
  getChildren(parent) {
    return parent?.rows ?? this.#sessions.map(rowOf);
  }

  /**
   * @param {Row} row
   * @returns {vscode.TreeItem}
   */
  getTreeItem(row) {
    return row;
  }

  dispose() {
    clearTimeout(this.#refreshTimer);
    for (const each of this.#owned) each.dispose();
  }

  /** @param {protocol.Logged} logged */
  #take({ name, data }) {
    if (name === "quest") return void vscode.window.showInformationMessage(withoutLinks(String(data.message)));
    // A change matters only once there is a verdict that it could revoke.
    if (!this.#sessions.length && name !== "verdict" && name !== "todo") return;
    this.#refreshTimer ??= setTimeout(() => void this.#refresh(), REFRESH_PAUSE_MS);
  }

  async #refresh() {
    this.#refreshTimer = undefined;
    const asked = this.#servers.leaders.map((server) => server.call(protocol.sessions, { housekeeping: true }));
    this.#sessions = (await Promise.allSettled(asked))
      .flatMap((answer) => (answer.status === "fulfilled" ? answer.value.sessions : []))
      .filter(summaryOf);
    const [latest] = this.#sessions;
    if (latest) {
      this.#item.text = `$(${iconOf(latest)}) ${withoutIcons(latest.name)}: ${summaryOf(latest)}`;
      this.#item.show();
    } else {
      this.#item.hide();
    }
    await vscode.commands.executeCommand("setContext", "pillion.hasSessions", Boolean(latest));
    this.#changes.fire();
  }
}

/**
 * @param {protocol.Session} session
 * @returns {string}
 */
function summaryOf({ verdict, revoked, todos }) {
  const progress = todos?.length && `${todos.filter(({ status }) => status === "done").length}/${todos.length} todos`;
  return [revoked.length ? "pass revoked" : verdict, progress].filter(Boolean).join(" · ");
}

/**
 * @param {protocol.Session} session
 * @returns {string}
 */
function iconOf({ verdict, revoked }) {
  return verdict ? (!revoked.length && VERDICT_ICONS[verdict]) || "warning" : "checklist";
}

/**
 * @param {protocol.Session} session
 * @returns {Row}
 */
function rowOf(session) {
  /**
   * @param {string} icon
   * @param {string} label
   * @returns {Row}
   */
  const row = (icon, label) => ({ label, tooltip: label, iconPath: new vscode.ThemeIcon(icon) });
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

exports.Sessions = Sessions;
