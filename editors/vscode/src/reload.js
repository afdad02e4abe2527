/**
 * Keeps clean documents in step with commits that went to the disk.
 *
 * VS Code reloads a clean document when a watcher fires, and gives way to a keystroke while it does so. The revert
 * command would discard that keystroke, so we never use it, and only make sure that every open file is watched:
 * the workspace's own watcher misses what lies behind a symlink or in `files.watcherExclude`.
 */

"use strict";

const vscode = require("vscode");

/** @returns {vscode.Disposable} */
function watchOpenFiles() {
  /** @type {Map<vscode.TextDocument, vscode.Disposable>} */
  const watchers = new Map();
  /** @param {vscode.TextDocument} document */
  const watch = (document) => {
    if (document.uri.scheme !== "file") return;
    // VS Code drops a watcher whose path it recognises as the workspace's. It reports this spelling as the plain one.
    const file = document.uri.with({ path: `/.${document.uri.path}` });
    watchers.set(document, vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(file, "*")));
  };
  /** @param {vscode.TextDocument} document */
  const forget = (document) => {
    watchers.get(document)?.dispose();
    watchers.delete(document);
  };
  vscode.workspace.textDocuments.forEach(watch);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(watch),
    vscode.workspace.onDidCloseTextDocument(forget),
    {
      dispose: () => [...watchers.keys()].forEach(forget),
    },
  );
}

exports.watchOpenFiles = watchOpenFiles;
