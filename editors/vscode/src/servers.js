/**
 * Decides which folders have a server: each workspace folder, and each other repository that holds an open file,
 * since an agent working there talks to that repository's daemon.
 */

"use strict";

const vscode = require("vscode");
const { isWithin, realPath, repositoriesOf } = require("./paths");
const { configuredProgram } = require("./program");
const { Server } = require("./server");
const { unsavedFiles } = require("./unsaved");

/** @import { CommitNotice, Logged } from "./protocol" */
/** @import { Listener } from "./server" */

// Those that have unsaved changes are served however many they are.
const MAX_VISITED_REPOSITORIES = 16;

const UNTRUSTED = "Pillion starts nothing in Restricted Mode. Trust this workspace to use it.";
const NO_FOLDER = "Pillion has nothing to serve. Open a folder to use it.";

/**
 * The window's servers, one for each folder.
 * @implements {Listener}
 * @implements {vscode.Disposable}
 */
class Servers {
  /** @type {Map<string, Server>} */
  #byFolder = new Map();
  /** @type {WeakMap<vscode.Uri, string[]>} */
  #repositories = new WeakMap();
  /** @type {vscode.EventEmitter<void>} */
  #changes = new vscode.EventEmitter();
  /** @type {vscode.EventEmitter<CommitNotice>} */
  #commits = new vscode.EventEmitter();
  /** @type {vscode.EventEmitter<Logged>} */
  #events = new vscode.EventEmitter();
  /** @readonly */
  onDidChange = this.#changes.event;
  /** @readonly */
  onDidCommit = this.#commits.event;
  /** @readonly */
  onDidLog = this.#events.event;

  #listeners = [
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.reconcile()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.reconcile()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("pillion.path") && this.reconcile(),
    ),
    vscode.workspace.onDidOpenTextDocument(({ uri }) => uri.scheme === "file" && this.reconcile()),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === "file" && this.reconcile()),
    // An event with no changes is the dirty flag's.
    vscode.workspace.onDidChangeTextDocument(({ contentChanges }) => contentChanges.length || this.reconcile()),
    vscode.window.tabGroups.onDidChangeTabs(() => this.reconcile()),
  ];

  /** @returns {Server[]} */
  get all() {
    return [...this.#byFolder.values()];
  }

  /**
   * One server for each daemon. Two that shared the documents would look like two editors to it.
   * @returns {Server[]}
   */
  get leaders() {
    return this.all.filter((server) => server.state.kind === "ready" && server.state.buffers.isSharing);
  }

  checkConnected() {
    if (!this.leaders.length) throw new Error('Pillion is not connected. "Pillion: Check Health" says why.');
  }

  /**
   * The servers of the folders that the person opened.
   * @returns {Server[]}
   */
  forSearching() {
    return this.#some(workspaceFolders().flatMap((folder) => this.#byFolder.get(folder) ?? []));
  }

  /**
   * The server of the innermost folder that holds the file, else of the innermost workspace.
   * @param {vscode.Uri} uri
   * @returns {Server}
   */
  forFile(uri) {
    const file = realPath(uri.fsPath);
    /** @param {(server: Server) => string} folderOf */
    const innermost = (folderOf) =>
      this.#some(this.all)
        .filter((server) => isWithin(file, folderOf(server)))
        .sort((a, b) => folderOf(b).length - folderOf(a).length)[0];
    const server = innermost(({ folder }) => realPath(folder)) ?? innermost(({ root, folder }) => root ?? folder);
    if (!server) throw new Error(`${uri.fsPath} is outside every workspace that Pillion serves.`);
    return server;
  }

  reconcile() {
    // A workspace's settings name the program, and language servers read its files.
    const wanted = vscode.workspace.isTrusted ? [...workspaceFolders(), ...this.#otherRepositories()] : [];
    for (const [folder, server] of this.#byFolder) {
      if (!wanted.includes(folder) || server.program !== configuredProgram(folder)) {
        server.dispose();
        this.#byFolder.delete(folder);
      }
    }
    for (const folder of wanted) {
      if (!this.#byFolder.has(folder)) this.#byFolder.set(folder, new Server(folder, this));
    }
    this.changed();
  }

  restart() {
    this.#stop();
    this.reconcile();
  }

  changed() {
    for (const { state } of this.all) {
      if (state.kind === "ready" && !this.leaders.some(({ root }) => root === state.root)) state.buffers.share();
    }
    this.#changes.fire();
  }

  /**
   * @param {Server} server
   * @param {CommitNotice} commit
   */
  committed(server, commit) {
    if (this.leaders.includes(server)) this.#commits.fire(commit);
  }

  /**
   * @param {Server} server
   * @param {Logged} event
   */
  logged(server, event) {
    if (this.leaders.includes(server)) this.#events.fire(event);
  }

  dispose() {
    for (const each of [...this.#listeners, this.#changes, this.#commits, this.#events]) each.dispose();
    this.#stop();
  }

  #stop() {
    for (const server of this.all) server.dispose();
    this.#byFolder.clear();
  }

  /**
   * @param {Server[]} servers
   * @returns {Server[]}
   */
  #some(servers) {
    if (!servers.length) throw new Error(vscode.workspace.isTrusted ? NO_FOLDER : UNTRUSTED);
    return servers;
  }

  /**
   * A look at a library's source starts no server: outside the folders, it takes an unsaved change.
   * @returns {string[]}
   */
  #otherRepositories() {
    const folders = workspaceFolders().map(realPath);
    const covered = folders.map((folder) => repositoriesOf(folder)[0]);
    /** @param {vscode.Uri[]} uris */
    const holding = (uris) =>
      [...new Set(uris.flatMap((uri) => this.#repositoriesOf(uri)))].filter((each) => !covered.includes(each));
    const open = vscode.workspace.textDocuments.filter(({ uri, isClosed }) => uri.scheme === "file" && !isClosed);
    // One that is served stays so while a file of its is open, or each save would end its server.
    const visited = holding(open.map(({ uri }) => uri)).filter(
      (each) => this.#byFolder.has(each) || folders.some((folder) => isWithin(each, folder)),
    );
    return [...new Set([...holding(unsavedFiles()), ...visited.slice(0, MAX_VISITED_REPOSITORIES)])];
  }

  /**
   * @param {vscode.Uri} uri
   * @returns {string[]}
   */
  #repositoriesOf(uri) {
    if (!this.#repositories.has(uri)) this.#repositories.set(uri, repositoriesOf(uri.fsPath));
    return this.#repositories.get(uri) ?? [];
  }
}

/** @returns {string[]} */
function workspaceFolders() {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === "file")
    .map(({ uri }) => uri.fsPath);
}

exports.UNTRUSTED = UNTRUSTED;
exports.NO_FOLDER = NO_FOLDER;
exports.Servers = Servers;
