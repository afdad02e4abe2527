/** Shares the open documents over one connection. Nothing is debounced, so a flush has little to wait for. */

"use strict";

const vscode = require("vscode");
const { applyEdit } = require("./edits");
const protocol = require("./protocol");
const { withheldFiles } = require("./unsaved");

/** @import * as lsp from "vscode-languageserver-protocol" */
/** @import { Connection } from "./connection" */

/**
 * @typedef {object} Shared
 * @property {vscode.TextDocument} document
 * @property {number} sentVersion
 * @property {Promise<void>} [settling] Set while `isDirty` may lag behind the text.
 */

/**
 * The documents that one server has been told of. If it goes away, the next one is sent every document afresh.
 * @implements {vscode.Disposable}
 */
class Buffers {
  /** @type {Map<string, Shared>} */
  #shared = new Map();
  #sentWithheld = "";
  /** @type {vscode.Disposable[]} */
  #listeners = [];
  #wire;

  /** @param {Connection} wire */
  constructor(wire) {
    this.#wire = wire;
    wire.handle(protocol.flush, () => this.#flush());
    wire.handle(protocol.applyEdit, (params) => this.#apply(params));
  }

  /** @returns {boolean} */
  get isSharing() {
    return this.#listeners.length > 0;
  }

  /** Every local file is offered. The server follows those that are in its workspace once symlinks are resolved. */
  share() {
    this.#listeners = [
      vscode.workspace.onDidOpenTextDocument((document) => this.#open(document)),
      vscode.workspace.onDidChangeTextDocument((event) => this.#change(event)),
      vscode.workspace.onDidSaveTextDocument((document) => this.#save(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.#close(document)),
      vscode.window.tabGroups.onDidChangeTabs(() => this.#reportWithheld()),
    ];
    for (const document of vscode.workspace.textDocuments) this.#open(document);
    this.#reportWithheld();
  }

  dispose() {
    for (const listener of this.#listeners.splice(0)) listener.dispose();
    this.#shared.clear();
  }

  /** @param {vscode.TextDocument} document */
  #open(document) {
    if (document.uri.scheme !== "file") return;
    const { languageId, version } = document;
    const uri = document.uri.toString();
    const entry = { document, sentVersion: version };
    this.#shared.set(uri, entry);
    this.#wire.notify(protocol.didOpen, {
      textDocument: { uri, languageId, version, text: document.getText() },
    });
    this.#reportModified(entry);
  }

  /** @param {vscode.TextDocumentChangeEvent} event */
  #change({ document, contentChanges }) {
    const uri = document.uri.toString();
    const entry = this.#shared.get(uri);
    if (!entry) return;
    if (document.version !== entry.sentVersion) {
      entry.sentVersion = document.version;
      this.#wire.notify(protocol.didChange, {
        textDocument: { uri, version: document.version },
        contentChanges: contentChanges.map(({ range, text }) => ({ range: asLsp(range), text })),
      });
    }
    this.#reportModified(entry);
  }

  /** @param {vscode.TextDocument} document */
  #save(document) {
    const uri = document.uri.toString();
    const entry = this.#shared.get(uri);
    if (!entry) return;
    this.#wire.notify(protocol.didSave, { textDocument: { uri } });
    this.#reportModified(entry);
  }

  /** @param {vscode.TextDocument} document */
  #close(document) {
    const uri = document.uri.toString();
    if (this.#shared.delete(uri)) this.#wire.notify(protocol.didClose, { textDocument: { uri } });
  }

  /**
   * The first keystroke in a clean document arrives before its dirty flag does, and looks just like a reload.
   * To call it clean would send an agent's edit to the disk, so "clean" waits for a round trip to the window.
   * @param {Shared} entry
   */
  #reportModified(entry) {
    const report = () => this.#wire.notify(protocol.didChangeModified, stateOf(entry));
    entry.settling = undefined;
    // Its tab may have turned dirty before it did, and have been reported as withheld.
    if (this.#sentWithheld) this.#reportWithheld();
    if (entry.document.isDirty) return report();
    const settling = Promise.allSettled([vscode.commands.executeCommand("noop")]).then(() => {
      if (entry.settling !== settling) return;
      entry.settling = undefined;
      report();
    });
    entry.settling = settling;
  }

  #reportWithheld() {
    const uris = withheldFiles().map(String);
    if (uris.join(" ") === this.#sentWithheld) return;
    this.#sentWithheld = uris.join(" ");
    this.#wire.notify(protocol.didChangeWithheld, { uris });
  }

  /** @returns {Promise<{ buffers: protocol.BufferState[] }>} */
  async #flush() {
    await Promise.all([...this.#shared.values()].map((entry) => entry.settling));
    this.#reportWithheld();
    return { buffers: [...this.#shared.values()].filter((entry) => !entry.settling).map(stateOf) };
  }

  /**
   * @param {lsp.ApplyWorkspaceEditParams} params
   * @returns {Promise<lsp.ApplyWorkspaceEditResult>}
   */
  async #apply({ edit, label }) {
    const [change, ...others] = edit.documentChanges ?? [];
    if (!change || !("textDocument" in change) || others.length) {
      return { applied: false, failureReason: "it takes one versioned edit to one document at a time" };
    }
    const entry = this.#shared.get(change.textDocument.uri);
    if (!entry) return { applied: false, failureReason: "the document was closed" };
    return applyEdit(entry.document, change, label ?? "Pillion");
  }
}

/**
 * @param {Shared} shared
 * @returns {protocol.BufferState}
 */
function stateOf({ document }) {
  return { uri: document.uri.toString(), version: document.version, modified: document.isDirty };
}

/**
 * @param {vscode.Range} range
 * @returns {lsp.Range}
 */
function asLsp({ start, end }) {
  return {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
}

exports.Buffers = Buffers;
