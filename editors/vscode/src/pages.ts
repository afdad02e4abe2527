/** Read-only documents: diffs, the two sides of a diff, and the health report. */

import * as vscode from "vscode";

const SCHEME = "pillion";
const MAX_UNOPENED_PAGES = 8;

/** The provider of Pillion's read-only documents. */
export class Pages implements vscode.Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    onDidChange: this.changes.event,
    provideTextDocumentContent: (uri) =>
      this.texts.get(uri.toString()) ?? "This page has expired. Open it again from Pillion.",
  });

  /** `name` gives the tab its title and language, and `identity` tells pages of one name apart. */
  add(name: string, identity: string, text: string): vscode.Uri {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query: identity });
    const open = new Set(vscode.workspace.textDocuments.map((document) => document.uri.toString()));
    const unopened = [...this.texts.keys()].filter((key) => !open.has(key));
    for (const key of unopened.slice(0, -MAX_UNOPENED_PAGES)) this.texts.delete(key);
    this.texts.delete(uri.toString());
    this.texts.set(uri.toString(), text);
    this.changes.fire(uri);
    return uri;
  }

  async show(name: string, identity: string, text: string): Promise<void> {
    await vscode.window.showTextDocument(this.add(name, identity, text), { preview: true });
  }

  dispose(): void {
    this.provider.dispose();
    this.changes.dispose();
  }
}
