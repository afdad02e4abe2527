/** Shares the open documents over one connection. Nothing is debounced, so a flush has little to wait for. */

import * as vscode from "vscode";
import * as lsp from "vscode-languageserver-protocol/node";
import { applyEdit } from "./edits";
import * as protocol from "./protocol";
import { withheldFiles } from "./unsaved";

interface Shared {
  document: vscode.TextDocument;
  sentVersion: number;
  /** Set while `isDirty` may lag behind the text. */
  settling?: Promise<void>;
}

/** The documents that one server has been told of. */
export class Buffers implements vscode.Disposable {
  private readonly shared = new Map<string, Shared>();
  private sentWithheld = "";
  private listeners: vscode.Disposable[] = [];

  constructor(private readonly wire: lsp.ProtocolConnection) {
    wire.onRequest(protocol.flush, () => this.flush());
    wire.onRequest(lsp.ApplyWorkspaceEditRequest.type, (params) => this.apply(params));
  }

  get isSharing(): boolean {
    return this.listeners.length > 0;
  }

  /** Every local file is offered. The server follows those that are in its workspace once symlinks are resolved. */
  share(): void {
    this.listeners = [
      vscode.workspace.onDidOpenTextDocument((document) => this.open(document)),
      vscode.workspace.onDidChangeTextDocument((event) => this.change(event)),
      vscode.workspace.onDidSaveTextDocument((document) => this.save(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.close(document)),
      vscode.window.tabGroups.onDidChangeTabs(() => this.reportWithheld()),
    ];
    for (const document of vscode.workspace.textDocuments) this.open(document);
    this.reportWithheld();
  }

  dispose(): void {
    for (const listener of this.listeners.splice(0)) listener.dispose();
    this.shared.clear();
  }

  private open(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file") return;
    const { languageId, version } = document;
    const uri = document.uri.toString();
    const entry = { document, sentVersion: version };
    this.shared.set(uri, entry);
    void this.send(lsp.DidOpenTextDocumentNotification.method, {
      textDocument: { uri, languageId, version, text: document.getText() },
    });
    this.reportModified(entry);
  }

  private change({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    const uri = document.uri.toString();
    const entry = this.shared.get(uri);
    if (!entry) return;
    if (document.version !== entry.sentVersion) {
      entry.sentVersion = document.version;
      void this.send(lsp.DidChangeTextDocumentNotification.method, {
        textDocument: { uri, version: document.version },
        contentChanges: contentChanges.map(({ range, text }) => ({ range: asLsp(range), text })),
      });
    }
    this.reportModified(entry);
  }

  private save(document: vscode.TextDocument): void {
    const uri = document.uri.toString();
    const entry = this.shared.get(uri);
    if (!entry) return;
    void this.send(lsp.DidSaveTextDocumentNotification.method, { textDocument: { uri } });
    this.reportModified(entry);
  }

  private close(document: vscode.TextDocument): void {
    const uri = document.uri.toString();
    if (this.shared.delete(uri)) void this.send(lsp.DidCloseTextDocumentNotification.method, { textDocument: { uri } });
  }

  /**
   * The first keystroke in a clean document arrives before its dirty flag does, and looks just like a reload.
   * To call it clean would send an agent's edit to the disk, so "clean" waits for a round trip to the window.
   */
  private reportModified(entry: Shared): void {
    const report = () => void this.send(protocol.didChangeModified.method, stateOf(entry));
    entry.settling = undefined;
    // Its tab may have turned dirty before it did, and have been reported as withheld.
    if (this.sentWithheld) this.reportWithheld();
    if (entry.document.isDirty) return report();
    const settling = Promise.allSettled([vscode.commands.executeCommand("noop")]).then(() => {
      if (entry.settling !== settling) return;
      entry.settling = undefined;
      report();
    });
    entry.settling = settling;
  }

  private reportWithheld(): void {
    const uris = withheldFiles().map(String);
    if (uris.join(" ") === this.sentWithheld) return;
    this.sentWithheld = uris.join(" ");
    void this.send(protocol.didChangeWithheld.method, { uris });
  }

  private async flush(): Promise<{ buffers: protocol.BufferState[] }> {
    await Promise.all([...this.shared.values()].map((entry) => entry.settling));
    this.reportWithheld();
    return { buffers: [...this.shared.values()].filter((entry) => !entry.settling).map(stateOf) };
  }

  private async apply({ edit, label }: lsp.ApplyWorkspaceEditParams): Promise<lsp.ApplyWorkspaceEditResult> {
    const [change, ...others] = edit.documentChanges ?? [];
    if (!lsp.TextDocumentEdit.is(change) || others.length) {
      return { applied: false, failureReason: "it takes one versioned edit to one document at a time" };
    }
    const entry = this.shared.get(change.textDocument.uri);
    if (!entry) return { applied: false, failureReason: "the document was closed" };
    return applyEdit(entry.document, change, label ?? "Pillion");
  }

  private async send(method: string, params: object): Promise<void> {
    try {
      await this.wire.sendNotification(method, params);
    } catch {
      // The server has gone. The next one is sent every document afresh.
    }
  }
}

function stateOf({ document }: Shared): protocol.BufferState {
  return { uri: document.uri.toString(), version: document.version, modified: document.isDirty };
}

function asLsp({ start, end }: vscode.Range): lsp.Range {
  return lsp.Range.create(start.line, start.character, end.line, end.character);
}
