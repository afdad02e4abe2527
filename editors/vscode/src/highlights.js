/** Briefly marks the lines that a commit changed, and says whose it was. */

"use strict";

const { createHash } = require("node:crypto");
const vscode = require("vscode");
const { realPath } = require("./paths");

/** @import { CommitNotice, CommittedFile } from "./protocol" */

const RELOAD_TIMEOUT_MS = 10_000;
const MAX_RUNS = 1000;

/**
 * The marks on lines that commits have just changed.
 * @implements {vscode.Disposable}
 */
class Highlights {
  /**
   * The mark of each document's latest commit, shown or still waiting for the reload.
   * @type {Map<vscode.TextDocument, vscode.Disposable>}
   */
  #marks = new Map();

  /** @param {CommitNotice} commit */
  show(commit) {
    const seconds = vscode.workspace.getConfiguration("pillion").get("highlightSeconds", 0);
    if (!(seconds > 0)) return;
    const files = new Map(commit.files.map((file) => [vscode.Uri.parse(file.uri).fsPath, file]));
    for (const document of new Set(vscode.window.visibleTextEditors.map((editor) => editor.document))) {
      const file = document.uri.scheme === "file" && files.get(realPath(document.uri.fsPath));
      if (!file || !file.tag) continue;
      const hasArrived = () => tagOf(document) === file.tag;
      const mark = () =>
        this.#hold(document, decorate(document, file, `${commit.session} · ${commit.tool}`), seconds * 1000);
      if (file.unsaved || hasArrived()) {
        mark();
      } else {
        const reloading = vscode.workspace.onDidChangeTextDocument((event) => {
          if (event.document === document && !document.isDirty && hasArrived()) mark();
        });
        this.#hold(document, reloading, RELOAD_TIMEOUT_MS);
      }
    }
  }

  dispose() {
    for (const mark of this.#marks.values()) mark.dispose();
  }

  /**
   * @param {vscode.TextDocument} document
   * @param {vscode.Disposable} held
   * @param {number} milliseconds
   */
  #hold(document, held, milliseconds) {
    this.#marks.get(document)?.dispose();
    const timer = setTimeout(() => mark.dispose(), milliseconds);
    const undoing = vscode.workspace.onDidChangeTextDocument((event) => {
      if (event.document === document && event.reason === vscode.TextDocumentChangeReason.Undo) mark.dispose();
    });
    const mark = new vscode.Disposable(() => {
      clearTimeout(timer);
      undoing.dispose();
      held.dispose();
      this.#marks.delete(document);
    });
    this.#marks.set(document, mark);
  }
}

/**
 * @param {vscode.TextDocument} document
 * @param {CommittedFile} file
 * @param {string} author
 * @returns {vscode.Disposable}
 */
function decorate(document, { changed }, author) {
  const common = {
    isWholeLine: true,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
  };
  const written = vscode.window.createTextEditorDecorationType({
    ...common,
    backgroundColor: new vscode.ThemeColor("pillion.changedLineBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.addedForeground"),
  });
  const cut = vscode.window.createTextEditorDecorationType({
    ...common,
    borderWidth: "2px 0 0 0",
    borderStyle: "solid",
    borderColor: new vscode.ThemeColor("editorGutter.deletedBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.deletedForeground"),
  });
  const signature = vscode.window.createTextEditorDecorationType({
    after: {
      contentText: author,
      color: new vscode.ThemeColor("editorCodeLens.foreground"),
      fontStyle: "italic",
      margin: "0 0 0 3ch",
    },
  });
  /** @param {number} number */
  const line = (number) => document.lineAt(Math.min(number, document.lineCount) - 1).range;
  const runs = changed.slice(0, MAX_RUNS);
  for (const editor of vscode.window.visibleTextEditors.filter((each) => each.document === document)) {
    editor.setDecorations(
      written,
      runs.filter(([first, last]) => first <= last).map(([first, last]) => line(first).union(line(last))),
    );
    editor.setDecorations(
      cut,
      runs.filter(([first, last]) => first > last).map(([first]) => line(first)),
    );
    editor.setDecorations(
      signature,
      runs.map(([first]) => new vscode.Range(line(first).end, line(first).end)),
    );
  }
  return vscode.Disposable.from(written, cut, signature);
}

/**
 * @param {vscode.TextDocument} document
 * @returns {string}
 */
function tagOf(document) {
  return createHash("sha256")
    .update(document.getText().replaceAll("\r\n", "\n"))
    .digest("hex")
    .slice(0, 16)
    .toUpperCase();
}

exports.Highlights = Highlights;
