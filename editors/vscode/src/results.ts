/** The results that were kept from a picker, to be worked through one by one. */

import * as path from "node:path";
import * as vscode from "vscode";
import { type Answer, excerpt, type Hit } from "./search";
import { counted } from "./text";

type Node = Hit | { uri: vscode.Uri; matches: Hit[] };

/** The view of kept search results. */
export class Results implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view = vscode.window.createTreeView("pillion.results", {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  private nodes: Node[] = [];

  async show(query: string, { hits, isComplete, remarks }: Answer): Promise<void> {
    const files = new Map<string, { uri: vscode.Uri; matches: Hit[] }>();
    for (const hit of hits.filter(({ match }) => match)) {
      const file = files.get(hit.uri.path) ?? { uri: hit.uri, matches: [] };
      file.matches.push(hit);
      files.set(hit.uri.path, file);
    }
    this.nodes = files.size ? [...files.values()] : hits;
    this.view.description = query;
    const count = counted(hits.length, "result");
    const summary = isComplete ? `${count}.` : `The first ${count}. Narrow the search for the rest.`;
    this.view.message = [summary, ...remarks].join(" ");
    this.changes.fire();
    await vscode.commands.executeCommand("setContext", "pillion.hasResults", true);
    await vscode.commands.executeCommand("pillion.results.focus");
  }

  getChildren(parent?: Node): Node[] {
    return !parent ? this.nodes : "matches" in parent ? parent.matches : [];
  }

  getTreeItem(node: Node): vscode.TreeItem {
    const file = { resourceUri: node.uri, iconPath: vscode.ThemeIcon.File, description: folderOf(node.uri) };
    if ("matches" in node) return { ...file, collapsibleState: vscode.TreeItemCollapsibleState.Expanded };
    const command = { command: "pillion.openHit", title: "Open", arguments: [node] };
    return node.match ? { command, label: excerpt(node.match), description: `:${node.line}` } : { command, ...file };
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }
}

export function folderOf(file: vscode.Uri): string {
  const folder = path.dirname(vscode.workspace.asRelativePath(file));
  return folder === "." ? "" : folder;
}
