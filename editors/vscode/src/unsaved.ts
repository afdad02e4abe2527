/** The local files that have unsaved changes, whether or not VS Code shows extensions their text. */

import * as vscode from "vscode";

export function unsavedFiles(): vscode.Uri[] {
  const documents = vscode.workspace.textDocuments.filter(({ isDirty, isClosed }) => isDirty && !isClosed);
  return [...documents.map(({ uri }) => uri).filter(isLocal), ...withheldFiles()];
}

/** Those with no text document: notebooks, very large files, and what a custom editor holds. */
export function withheldFiles(): vscode.Uri[] {
  const texts = vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map(({ uri }) => uri.toString());
  const tabs = vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(({ isDirty }) => isDirty);
  return tabs
    .flatMap(({ input }) => {
      const { uri, modified } = (input ?? {}) as { uri?: vscode.Uri; modified?: vscode.Uri };
      return uri ?? modified ?? [];
    })
    .filter((uri) => isLocal(uri) && !texts.includes(uri.toString()));
}

function isLocal({ scheme }: vscode.Uri): boolean {
  return scheme === "file";
}
