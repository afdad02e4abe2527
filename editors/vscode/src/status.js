/** The status item, and the one notification that a problem gets. */

"use strict";

const vscode = require("vscode");
const { NO_FOLDER, UNTRUSTED } = require("./servers");
const { nameOrCount, withoutIcons, withoutLinks } = require("./text");

/** @import { CommitNotice } from "./protocol" */
/** @import { Servers } from "./servers" */

const COMMIT_SHOWN_MS = 8000;
const REMEDIES = /** @type {const} */ ({
  "Try Again": ["pillion.restart"],
  "Open Settings": ["workbench.action.openSettings", "pillion.path"],
});

/**
 * @typedef {object} Look
 * @property {string} icon
 * @property {string} [label]
 * @property {string} tooltip
 * @property {string} command
 * @property {boolean} [isProblem]
 */

/**
 * Pillion's item in the status bar.
 * @implements {vscode.Disposable}
 */
class Status {
  #item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  /** @type {vscode.Disposable[]} */
  #listeners;
  /** @type {{ summary: string; timer: NodeJS.Timeout } | undefined} */
  #latestCommit;
  /** @type {Set<string>} */
  #announced = new Set();
  #wasConnected = false;
  #servers;

  /** @param {Servers} servers */
  constructor(servers) {
    this.#servers = servers;
    this.#item.name = "Pillion";
    this.#listeners = [servers.onDidChange(() => this.#update()), servers.onDidCommit((commit) => this.#tell(commit))];
  }

  dispose() {
    clearTimeout(this.#latestCommit?.timer);
    for (const each of [...this.#listeners, this.#item]) each.dispose();
  }

  /** @param {CommitNotice} notice */
  #tell({ session, tool, files }) {
    const what = nameOrCount(files.map(({ uri }) => vscode.Uri.parse(uri).path));
    clearTimeout(this.#latestCommit?.timer);
    const timer = setTimeout(() => {
      this.#latestCommit = undefined;
      this.#update();
    }, COMMIT_SHOWN_MS);
    this.#latestCommit = { summary: `${session} · ${tool} · ${what}`, timer };
    this.#update();
  }

  #update() {
    const problems = new Set(this.#servers.all.flatMap(({ state }) => ("problem" in state ? state.problem : [])));
    for (const problem of problems) if (!this.#announced.has(problem)) void announce(problem);
    this.#announced = problems;

    const { icon, label, tooltip, command, isProblem } = this.#look([...problems]);
    this.#item.text = `$(${icon}) Pillion${label ? `: ${withoutIcons(label)}` : ""}`;
    this.#item.tooltip = tooltip;
    this.#item.command = command;
    this.#item.backgroundColor = isProblem ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    this.#item.show();
    if (this.#wasConnected !== this.#servers.leaders.length > 0) {
      this.#wasConnected = !this.#wasConnected;
      void vscode.commands.executeCommand("setContext", "pillion.isConnected", this.#wasConnected);
    }
  }

  /**
   * @param {string[]} problems
   * @returns {Look}
   */
  #look(problems) {
    const { all } = this.#servers;
    /** @param {string} kind */
    const has = (kind) => all.some(({ state }) => state.kind === kind);
    const command = "pillion.checkHealth";
    if (!vscode.workspace.isTrusted) {
      return { icon: "shield", label: "restricted", tooltip: UNTRUSTED, command: "workbench.trust.manage" };
    }
    if (!all.length) return { icon: "circle-slash", label: "no folder", tooltip: NO_FOLDER, command };
    if (problems.length) {
      const label = has("missing") ? "not installed" : "stopped";
      return { icon: "warning", label, tooltip: problems.join("\n"), command, isProblem: true };
    }
    if (has("starting"))
      return { icon: "sync~spin", label: "starting", tooltip: "Agents do not see your unsaved text yet.", command };
    const connected = {
      tooltip: "Agents see your unsaved text. Click for their commits.",
      command: "pillion.commits.focus",
    };
    if (this.#latestCommit) return { icon: "edit", label: this.#latestCommit.summary, ...connected };
    const [work] = all.flatMap(({ progress }) => [...progress.values()]);
    return { icon: work ? "sync~spin" : "check", label: work, ...connected };
  }
}

/** @param {string} problem */
async function announce(problem) {
  const choice = await vscode.window.showErrorMessage(withoutLinks(problem), "Try Again", "Open Settings");
  if (!choice) return;
  const [command, ...parameters] = REMEDIES[choice];
  await vscode.commands.executeCommand(command, ...parameters);
}

exports.Status = Status;
