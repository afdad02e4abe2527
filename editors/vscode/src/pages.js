/** Read-only documents: diffs, the two sides of a diff, and the health report. */

"use strict";

const vscode = require("vscode");

const SCHEME = "pillion";
const MAX_UNOPENED_PAGES = 8;

/**
 * The provider of Pillion's read-only documents.
 * @implements {vscode.Disposable}
 */
class Pages {
  /** @type {Map<string, string>} */
  #texts = new Map();
  /** @type {vscode.EventEmitter<vscode.Uri>} */
  #changes = new vscode.EventEmitter();
  #provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: this.#changes.event,
    provideTextDocumentContent: (uri) =>
      this.#texts.get(uri.toString()) ?? "This page has expired. Open it again from Pillion.",
  });

  /**
   * `name` gives the tab its title and language, and `identity` tells pages of one name apart.
   * @param {string} name
   * @param {string} identity
   * @param {string} text
   * @returns {vscode.Uri}
   */
  add(name, identity, text) {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: identity });
    const open = new Set(vscode.workspace.textDocuments.map((document) => document.uri.toString()));
    const unopened = [...this.#texts.keys()].filter((key) => !open.has(key));
    for (const key of unopened.slice(0, -MAX_UNOPENED_PAGES)) this.#texts.delete(key);
    this.#texts.delete(uri.toString());
    this.#texts.set(uri.toString(), text);
    this.#changes.fire(uri);
    return uri;
  }

  /**
   * @param {string} name
   * @param {string} identity
   * @param {string} text
   */
  async show(name, identity, text) {
    await vscode.window.showTextDocument(this.add(name, identity, text), { preview: true });
  }

  dispose() {
    this.#provider.dispose();
    this.#changes.dispose();
  }
}

exports.Pages = Pages;
