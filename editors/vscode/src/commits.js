/** The view of every session's commits, with their diffs and undo. */

"use strict";

const path = require("node:path");
const vscode = require("vscode");
const protocol = require("./protocol");
const { folderLabel, nameOrCount, withoutIcons } = require("./text");

/** @import { Pages } from "./pages" */
/** @import { Server } from "./server" */
/** @import { Servers } from "./servers" */

const MAX_COMMITS = 200;
const REFRESH_PAUSE_MS = 100;

/**
 * @typedef {object} CommitNode
 * @property {Server} server
 * @property {protocol.HistoryEntry} commit
 * @property {protocol.HistoryFile} [file]
 */

/**
 * The view that lists the commits of every server.
 * @implements {vscode.TreeDataProvider<CommitNode>}
 * @implements {vscode.Disposable}
 */
class Commits {
  /** @type {vscode.EventEmitter<void>} */
  #changes = new vscode.EventEmitter();
  /** @readonly */
  onDidChangeTreeData = this.#changes.event;
  /** @type {vscode.Disposable[]} */
  #owned;
  /** @type {NodeJS.Timeout | undefined} */
  #refreshTimer;
  /** @type {Server[]} */
  #listed = [];
  #servers;
  #pages;

  /**
   * @param {Servers} servers
   * @param {Pages} pages
   */
  constructor(servers, pages) {
    this.#servers = servers;
    this.#pages = pages;
    this.#owned = [
      this.#changes,
      vscode.window.registerTreeDataProvider("pillion.commits", this),
      servers.onDidCommit(() => this.#refresh()),
      servers.onDidChange(() => {
        const { leaders } = servers;
        if (leaders.length !== this.#listed.length || leaders.some((each) => !this.#listed.includes(each)))
          this.#refresh();
        this.#listed = leaders;
      }),
    ];
  }

  /**
   * @param {CommitNode} [parent]
   * @returns {Promise<CommitNode[]>}
   */
  async getChildren(parent) {
    if (parent) return parent.commit.files.map((file) => ({ ...parent, file }));
    const histories = await Promise.all(
      this.#servers.leaders.map(async (server) => {
        const { commits } = await server.call(protocol.history, { limit: MAX_COMMITS });
        return commits.map((commit) => ({ server, commit }));
      }),
    );
    return histories.flat().sort((a, b) => Date.parse(b.commit.time) - Date.parse(a.commit.time));
  }

  /**
   * @param {CommitNode} node
   * @returns {vscode.TreeItem}
   */
  getTreeItem(node) {
    const { server, commit, file } = node;
    const id = JSON.stringify([server.folder, commit.id, file?.path]);
    const command = { command: "pillion.showDiff", title: "Show Diff", arguments: [node] };
    if (file) {
      const description = [folderLabel(file.path), changeLabel(file)].filter(Boolean).join(" · ");
      return { id, command, description, resourceUri: server.uriOf(file.path), iconPath: vscode.ThemeIcon.File };
    }
    const isSingle = commit.files.length === 1;
    return {
      id,
      command: isSingle ? command : undefined,
      label: subject(commit),
      description: this.#details(node),
      tooltip: [
        `Commit ${commit.id} by ${commit.session}, ${new Date(commit.time).toLocaleString()}`,
        ...commit.files.slice(0, 20).map((each) => `${each.path} ${changeLabel(each)}`),
      ].join("\n"),
      iconPath: new vscode.ThemeIcon(commit.undoneBy ? "circle-slash" : commit.undoes ? "discard" : "git-commit"),
      contextValue: commit.undoneBy ? "commitUndone" : "commit",
      collapsibleState: isSingle ? vscode.TreeItemCollapsibleState.None : vscode.TreeItemCollapsibleState.Collapsed,
    };
  }

  /**
   * One text file is shown side by side, and anything else as a patch.
   * @param {CommitNode} [given]
   */
  async showDiff(given) {
    const node = given ?? (await this.#pick("Show the diff of which commit?", () => true));
    if (!node) return;
    const { server, commit } = node;
    const identity = `${server.folder}:${commit.id}`;
    const file = node.file ?? (commit.files.length === 1 ? commit.files[0] : undefined);
    if (file) {
      const { before, after } = await server.call(protocol.commitTexts, { id: commit.id, path: file.path });
      if (before !== null && after !== null && before !== after) {
        const name = path.basename(file.path);
        /**
         * @param {string} which
         * @param {string} text
         */
        const side = (which, text) => this.#pages.add(name, `${identity}:${file.path}:${which}`, text);
        const title = `${name} (commit ${commit.id} by ${commit.session})`;
        await vscode.commands.executeCommand("vscode.diff", side("before", before), side("after", after), title);
        return;
      }
    }
    const { diff } = await server.call(protocol.commitDiff, { id: commit.id });
    await this.#pages.show(`commit ${commit.id}.diff`, identity, diff);
  }

  /** @param {CommitNode} [given] */
  async undo(given) {
    const node = given ?? (await this.#pick("Undo which commit?", ({ commit }) => !commit.undoneBy));
    if (node) await node.server.call(protocol.undo, { id: node.commit.id });
  }

  dispose() {
    clearTimeout(this.#refreshTimer);
    for (const each of this.#owned) each.dispose();
  }

  #refresh() {
    this.#refreshTimer ??= setTimeout(() => {
      this.#refreshTimer = undefined;
      this.#changes.fire();
    }, REFRESH_PAUSE_MS);
  }

  /**
   * @param {CommitNode} node
   * @returns {string}
   */
  #details({ server, commit }) {
    const time = new Date(commit.time);
    const isToday = time.toDateString() === new Date().toDateString();
    return [
      commit.session,
      commit.undoes ? `undo of ${commit.undoes}` : commit.tool,
      commit.undoneBy && "undone",
      this.#servers.leaders.length > 1 && server.name,
      time.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" }),
    ]
      .filter(Boolean)
      .join(" · ");
  }

  /**
   * @param {string} placeHolder
   * @param {(node: CommitNode) => boolean} fits
   * @returns {Promise<CommitNode | undefined>}
   */
  async #pick(placeHolder, fits) {
    this.#servers.checkConnected();
    const items = (await this.getChildren()).filter(fits).map((node) => ({
      node,
      label: withoutIcons(subject(node.commit)),
      description: withoutIcons(this.#details(node)),
    }));
    const options = { placeHolder: items.length ? placeHolder : "There are no commits yet.", matchOnDescription: true };
    return (await vscode.window.showQuickPick(items, options))?.node;
  }
}

/**
 * @param {protocol.HistoryEntry} entry
 * @returns {string}
 */
function subject({ id, files }) {
  return `#${id} ${nameOrCount(files.map((file) => file.path))}`;
}

/**
 * What a commit did to the file. It is empty for a plain change.
 * @param {protocol.HistoryFile} file
 * @returns {string}
 */
function changeLabel({ kind, movedFrom }) {
  return movedFrom ? `moved from ${movedFrom}` : kind === "changed" ? "" : kind;
}

exports.Commits = Commits;
exports.changeLabel = changeLabel;
