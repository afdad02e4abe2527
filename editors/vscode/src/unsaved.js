/** The local files that have unsaved changes, whether or not VS Code shows extensions their text. */

"use strict";

const vscode = require("vscode");

/** @returns {vscode.Uri[]} */
function unsavedFiles() {
  const documents = vscode.workspace.textDocuments.filter(({ isDirty, isClosed }) => isDirty && !isClosed);
  return [...documents.map(({ uri }) => uri).filter(isLocal), ...withheldFiles()];
}

/**
 * Those with no text document: notebooks, very large files, and what a custom editor holds.
 * @returns {vscode.Uri[]}
 */
function withheldFiles() {
  const texts = vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.toString());
  const tabs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(({ isDirty }) => isDirty);
  return tabs
    .flatMap(({ input }) => {
      const { uri, modified } = /** @type {{ uri?: vscode.Uri; modified?: vscode.Uri }} */ (input ?? {});
      return uri ?? modified ?? [];
    })
    .filter((uri) => isLocal(uri) && !texts.includes(uri.toString()));
}

/**
 * @param {vscode.Uri} uri
 * @returns {boolean}
 */
function isLocal({ scheme }) {
  return scheme === "file";
}

exports.unsavedFiles = unsavedFiles;
exports.withheldFiles = withheldFiles;
