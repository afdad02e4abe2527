/** What agents are doing, have proved and have left to do: a view, and a status item for the first in it. */

"use strict";

const vscode = require("vscode");
const protocol = require("./protocol");
const { withoutIcons, withoutLinks } = require("./text");

/** @import { Servers } from "./servers" */

const REFRESH_PAUSE_MS = 300;
/** @type {Record<string, string>} */
const VERDICT_ICONS = { passed: "pass", failed: "error" };
/** @type {Record<string, string>} */
const LANE_ICONS = {
  running: "play-circle",
  verified: "pass",
  integrated: "pass",
  blocked: "stop-circle",
  failed: "error",
};
const MAX_TITLE = 30;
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
  /** @type {Row[]} */
  #rows = [];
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
    return parent?.rows ?? this.#rows;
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
    // A change matters only once there is a verdict that it could outdate.
    if (!this.#rows.length && !["verdict", "todo", "lane"].includes(name)) return;
    this.#refreshTimer ??= setTimeout(() => void this.#refresh(), REFRESH_PAUSE_MS);
  }

  async #refresh() {
    this.#refreshTimer = undefined;
    const asked = this.#servers.leaders.map((server) => server.call(protocol.sessions, { housekeeping: true }));
    const settled = await Promise.allSettled(asked);
    const answers = settled.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
    const sessions = answers.flatMap((each) => each.sessions);
    const live = sessions.filter((each) => each.live);
    const ended = sessions.filter((each) => !each.live && summaryOf(each));
    const groups = answers.flatMap((each) => each.manifests).filter(({ status }) => status === "open");
    this.#rows = [
      ...heading("Live", live.map(sessionRow), true),
      ...heading("Lanes", groups.map(groupRow), true),
      ...heading("Ended", ended.map(sessionRow), !live.length),
    ];
    const first = [...live, ...ended].find(summaryOf);
    if (first) {
      const title = first.title.length > MAX_TITLE ? `${first.title.slice(0, MAX_TITLE - 1)}…` : first.title;
      this.#item.text = `$(${iconOf(first)}) ${withoutIcons(title)}: ${summaryOf(first)}`;
      this.#item.tooltip = `${first.title} (${first.name})`;
      this.#item.show();
    } else {
      this.#item.hide();
    }
    await vscode.commands.executeCommand("setContext", "pillion.hasSessions", this.#rows.length > 0);
    this.#changes.fire();
  }
}

/**
 * @param {protocol.Session} session
 * @returns {string}
 */
function summaryOf({ verdict, outdated, todos }) {
  const done = todos?.filter(({ status }) => status === "done").length;
  const progress = todos?.length && `${done}/${todos.length} ${todos.length === 1 ? "todo" : "todos"}`;
  return [outdated ? `${verdict} (outdated)` : verdict, progress].filter(Boolean).join(" · ");
}

/**
 * @param {protocol.Session} session
 * @returns {string}
 */
function iconOf({ verdict, outdated }) {
  if (!verdict) return "checklist";
  return outdated ? "history" : (VERDICT_ICONS[verdict] ?? "warning");
}

/**
 * @param {string} icon
 * @param {string} label
 * @param {Row[]} [rows]
 * @returns {Row}
 */
function row(icon, label, rows = []) {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const collapsibleState = rows.length ? Expanded : None;
  return { label, tooltip: label, iconPath: new vscode.ThemeIcon(icon), collapsibleState, rows };
}

/**
 * @param {string} label
 * @param {Row[]} rows
 * @param {boolean} isOpen
 * @returns {Row[]}
 */
function heading(label, rows, isOpen) {
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  return rows.length ? [{ label, rows, collapsibleState: isOpen ? Expanded : Collapsed }] : [];
}

/**
 * @param {protocol.Session} session
 * @returns {Row}
 */
function sessionRow(session) {
  const { outdated, title, name, verdict } = session;
  const then = outdated ? " then" : "";
  const rows = [
    ...(verdict ? [row(iconOf(session), outdated ? `Outdated verdict: ${verdict}` : `Verdict: ${verdict}`)] : []),
    ...session.revoked.map((path) => row("warning", `Changed since it passed: ${path}`)),
    ...session.unmet.map(({ what }) => row(outdated ? "history" : "error", `Unmet${then}: ${what}`)),
    ...session.doubts.map((doubt) => row("question", `Not proved${then}: ${doubt}`)),
    ...(session.todos?.map(({ id, text, status }) => row(TODO_ICONS[status], `${id}. ${text}`)) ?? []),
    ...(session.todosProblem ? [row("error", session.todosProblem)] : []),
  ];
  return { ...row("account", title, rows), description: name, tooltip: `${title} (${name})` };
}

/**
 * @param {protocol.Group} group
 * @returns {Row}
 */
function groupRow({ title, progress, lanes }) {
  const rows = lanes.map((lane) => ({
    ...row(LANE_ICONS[lane.status] ?? "circle-large-outline", lane.title),
    description: lane.status,
  }));
  return { ...row("git-branch", title, rows), description: progress };
}

exports.Sessions = Sessions;
