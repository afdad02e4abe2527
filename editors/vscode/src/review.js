/** All that one session has changed: one editor with every file's diff, and a view with a revert for each file. */

"use strict";

const path = require("node:path");
const vscode = require("vscode");
const { changeLabel } = require("./commits");
const protocol = require("./protocol");
const { counted, folderLabel, showError, withoutIcons } = require("./text");

/** @import { Server } from "./server" */
/** @import { Servers } from "./servers" */

const SCHEME = "pillion-review";
const MAX_COMMITS = 1000;
const REFRESH_PAUSE_MS = 100;

/**
 * @typedef {object} Subject
 * @property {Server} server
 * @property {string} session
 */

/** @typedef {Subject & { file: protocol.NetFile }} ReviewedFile */

/** @typedef {"before" | "after"} Side */

/**
 * The Review view, and the provider of the texts that it compares.
 * @implements {vscode.TreeDataProvider<ReviewedFile>}
 * @implements {vscode.Disposable}
 */
class Review {
  /** @type {vscode.EventEmitter<void>} */
  #changes = new vscode.EventEmitter();
  /** @readonly */
  onDidChangeTreeData = this.#changes.event;
  /** @type {vscode.EventEmitter<vscode.Uri>} */
  #textChanges = new vscode.EventEmitter();
  #view = vscode.window.createTreeView("pillion.review", { treeDataProvider: this });
  /** @type {vscode.Disposable[]} */
  #owned;
  /** @type {Subject | undefined} */
  #subject;
  /** @type {ReviewedFile[]} */
  #files = [];
  /** @type {NodeJS.Timeout | undefined} */
  #refreshTimer;
  #servers;

  /** @param {Servers} servers */
  constructor(servers) {
    this.#servers = servers;
    this.#owned = [
      this.#changes,
      this.#textChanges,
      this.#view,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        onDidChange: this.#textChanges.event,
        provideTextDocumentContent: (uri) => this.#textOf(uri),
      }),
      servers.onDidCommit(() => {
        if (this.#subject) this.#refreshTimer ??= setTimeout(() => this.#refresh().catch(showError), REFRESH_PAUSE_MS);
      }),
    ];
  }

  /**
   * @param {ReviewedFile} [parent]
   * @returns {ReviewedFile[]}
   */
  getChildren(parent) {
    return parent ? [] : this.#files;
  }

  /**
   * @param {ReviewedFile} node
   * @returns {vscode.TreeItem}
   */
  getTreeItem(node) {
    const { server, file } = node;
    const details = [folderLabel(file.path), changeLabel(file), `+${file.added} −${file.removed}`];
    return {
      resourceUri: server.uriOf(file.path),
      iconPath: vscode.ThemeIcon.File,
      description: [...details, !file.revertible && "changed again by others"].filter(Boolean).join(" · "),
      contextValue: file.revertible ? "revertible" : undefined,
      command: { command: "pillion.showReviewedFile", title: "Show Diff", arguments: [node] },
    };
  }

  /** @param {Subject} [given] */
  async open(given) {
    const subject = given ?? (await this.#pickSession());
    if (!subject) return;
    this.#subject = subject;
    await this.#refresh();
    await vscode.commands.executeCommand("setContext", "pillion.hasReview", true);
    await vscode.commands.executeCommand("pillion.review.focus");
    if (!this.#files.length) return;
    const resources = this.#files.map((node) => [
      node.server.uriOf(node.file.path),
      node.file.kind === "created" ? undefined : uriOf(node, "before"),
      node.file.kind === "removed" ? undefined : uriOf(node, "after"),
    ]);
    await vscode.commands.executeCommand("vscode.changes", `Review of ${subject.session}`, resources);
  }

  /** @param {ReviewedFile} node */
  async show(node) {
    const title = `${path.basename(node.file.path)} (changes by ${node.session})`;
    await vscode.commands.executeCommand("vscode.diff", uriOf(node, "before"), uriOf(node, "after"), title);
  }

  /** @param {ReviewedFile} [given] */
  async revert(given) {
    const items = this.#files
      .filter(({ file }) => file.revertible)
      .map((node) => ({ node, label: withoutIcons(node.file.path) }));
    const node = given?.file
      ? given
      : (await vscode.window.showQuickPick(items, { placeHolder: "Revert which file?" }))?.node;
    if (node) await node.server.call(protocol.revert, { path: node.file.path, of: node.session });
  }

  dispose() {
    clearTimeout(this.#refreshTimer);
    for (const each of this.#owned) each.dispose();
  }

  async #refresh() {
    this.#refreshTimer = undefined;
    const subject = this.#subject;
    if (!subject) return;
    const { files } = await subject.server.call(protocol.netChange, { of: subject.session });
    if (subject !== this.#subject) return;
    this.#files = files.map((file) => ({ ...subject, file }));
    this.#view.description = `${subject.session} · ${counted(files.length, "file")}`;
    this.#view.message = files.length ? undefined : "This session has no change left.";
    this.#changes.fire();
    for (const { uri } of vscode.workspace.textDocuments) if (uri.scheme === SCHEME) this.#textChanges.fire(uri);
  }

  /**
   * @param {vscode.Uri} uri
   * @returns {Promise<string>}
   */
  async #textOf({ query }) {
    /** @type {[string, string, string, Side]} */
    const [folder, of, file, side] = JSON.parse(query);
    const server = this.#servers.leaders.find((each) => each.folder === folder);
    return (await server?.call(protocol.netChange, { of, path: file }))?.[side] ?? "";
  }

  /**
   * Those that committed last come first.
   * @returns {Promise<Subject | undefined>}
   */
  async #pickSession() {
    this.#servers.checkConnected();
    const { leaders } = this.#servers;
    const items = [];
    for (const server of leaders) {
      const { commits } = await server.call(protocol.history, { limit: MAX_COMMITS });
      const sessions = [...new Set(commits.map(({ session }) => session))].filter((each) => each !== protocol.SESSION);
      const description = leaders.length > 1 ? server.name : undefined;
      items.push(...sessions.map((session) => ({ server, session, label: withoutIcons(session), description })));
    }
    const placeHolder = items.length ? "Review which session?" : "No session has made a commit yet.";
    return items.length === 1 ? items[0] : vscode.window.showQuickPick(items, { placeHolder });
  }
}

/**
 * @param {ReviewedFile} file
 * @param {Side} side
 * @returns {vscode.Uri}
 */
function uriOf({ server, session, file }, side) {
  // A notebook's sides are its cells, which no notebook editor could open.
  const name = file.path.endsWith(".ipynb") ? `${file.path}.py` : file.path;
  const query = JSON.stringify([server.folder, session, file.path, side]);
  return vscode.Uri.from({ scheme: SCHEME, path: path.posix.join("/", name), query });
}

exports.Review = Review;
