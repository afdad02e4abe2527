/** A look at a picker's active row, in the editor behind it. */

"use strict";

const vscode = require("vscode");

/** @import { Hit } from "./search" */

/** Shows one hit after another without moving a cursor, and then puts the editors back as they were. */
class Preview {
  #origin = vscode.window.activeTextEditor;
  #originTop = this.#origin?.visibleRanges[0];
  #wasPreview = vscode.window.tabGroups.activeTabGroup.activeTab?.isPreview ?? false;
  #column = vscode.window.tabGroups.activeTabGroup.viewColumn;
  #openBefore = new Set(this.#tabs().map(({ file }) => file));
  /** @type {Set<string>} */
  #shown = new Set();
  #mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.rangeHighlightBackground"),
  });
  /** @type {Hit | undefined} */
  #wanted;
  /** Editors open one at a time, so that a slow one cannot come to the front after the picker has closed. */
  #queue = Promise.resolve();
  /** @type {Promise<void> | undefined} */
  #ended;
  /** A click into the previewed text closes the picker, and the person means to stay there. */
  #clicks = vscode.window.onDidChangeTextEditorSelection(({ kind, textEditor }) => {
    if (kind === vscode.TextEditorSelectionChangeKind.Mouse) void this.end({ uri: textEditor.document.uri });
  });

  /** @param {Hit | undefined} hit */
  show(hit) {
    if (this.#ended) return;
    this.#wanted = hit;
    // A file that is gone or is no text has no preview. Opening it says why.
    this.#queue = this.#queue.then(() => (hit && hit === this.#wanted ? this.#reveal(hit) : undefined)).catch(() => {});
  }

  /**
   * Only the first call counts.
   * @param {Hit} [chosen] It is about to be opened, so its tab stays.
   * @returns {Promise<void>}
   */
  end(chosen) {
    return (this.#ended ??= this.#restore(chosen));
  }

  /** @param {Hit} [chosen] */
  async #restore(chosen) {
    this.#wanted = undefined;
    this.#clicks.dispose();
    await this.#queue;
    this.#mark.dispose();
    if (!this.#shown.size) return;
    const spare = this.#tabs().filter(
      ({ tab, file }) =>
        this.#shown.has(file) && !this.#openBefore.has(file) && !tab.isDirty && file !== chosen?.uri.toString(),
    );
    await vscode.window.tabGroups.close(spare.map(({ tab }) => tab));
    if (!this.#origin || chosen) return;
    const { document, viewColumn, selection } = this.#origin;
    const options = { viewColumn, selection, preview: this.#wasPreview };
    const editor = await vscode.window.showTextDocument(document.uri, options);
    if (this.#originTop) editor.revealRange(this.#originTop, vscode.TextEditorRevealType.AtTop);
  }

  /** @param {Hit} hit */
  async #reveal({ uri, line = 1 }) {
    // As text, a notebook is its JSON, whose lines are not those that the server counts.
    if (uri.path.endsWith(".ipynb")) return;
    this.#shown.add(uri.toString());
    const options = { viewColumn: this.#column, preview: true, preserveFocus: true };
    const editor = await vscode.window.showTextDocument(uri, options);
    const range = new vscode.Range(line - 1, 0, line - 1, 0);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenter);
    editor.setDecorations(this.#mark, [range]);
  }

  /** @returns {{ tab: vscode.Tab; file: string }[]} */
  #tabs() {
    const tabs = vscode.window.tabGroups.all.find(({ viewColumn }) => viewColumn === this.#column)?.tabs ?? [];
    return tabs.flatMap((tab) =>
      tab.input instanceof vscode.TabInputText ? { tab, file: tab.input.uri.toString() } : [],
    );
  }
}

exports.Preview = Preview;
