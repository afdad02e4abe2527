/** The view of every session's commits, with their diffs and undo. */

import * as path from "node:path";
import * as vscode from "vscode";
import type { Pages } from "./pages";
import * as protocol from "./protocol";
import type { Server } from "./server";
import type { Servers } from "./servers";
import { nameOrCount, withoutIcons } from "./text";

const MAX_COMMITS = 200;
const REFRESH_PAUSE_MS = 100;

export interface CommitNode {
  server: Server;
  commit: protocol.HistoryEntry;
  file?: protocol.HistoryFile;
}

/** The view that lists the commits of every server. */
export class Commits implements vscode.TreeDataProvider<CommitNode>, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly owned: vscode.Disposable[];
  private refreshTimer?: NodeJS.Timeout;
  private listed: Server[] = [];

  constructor(
    private readonly servers: Servers,
    private readonly pages: Pages,
  ) {
    this.owned = [
      this.changes,
      vscode.window.registerTreeDataProvider("pillion.commits", this),
      servers.onDidCommit(() => this.refresh()),
      servers.onDidChange(() => {
        const { leaders } = servers;
        if (leaders.length !== this.listed.length || leaders.some((each) => !this.listed.includes(each)))
          this.refresh();
        this.listed = leaders;
      }),
    ];
  }

  async getChildren(parent?: CommitNode): Promise<CommitNode[]> {
    if (parent) return parent.commit.files.map((file) => ({ ...parent, file }));
    const histories = await Promise.all(
      this.servers.leaders.map(async (server) => {
        const { commits } = await server.call(protocol.history, { limit: MAX_COMMITS });
        return commits.map((commit) => ({ server, commit }));
      }),
    );
    return histories.flat().sort((a, b) => Date.parse(b.commit.time) - Date.parse(a.commit.time));
  }

  getTreeItem(node: CommitNode): vscode.TreeItem {
    const { server, commit, file } = node;
    const id = JSON.stringify([server.folder, commit.id, file?.path]);
    const command = { command: "pillion.showDiff", title: "Show Diff", arguments: [node] };
    if (file) {
      const folder = path.dirname(file.path);
      const description = [folder === "." ? "" : folder, fate(file)].filter(Boolean).join(" · ");
      return { id, command, description, resourceUri: server.uriOf(file.path), iconPath: vscode.ThemeIcon.File };
    }
    const isSingle = commit.files.length === 1;
    return {
      id,
      command: isSingle ? command : undefined,
      label: subject(commit),
      description: this.details(node),
      tooltip: [
        `Commit ${commit.id} by ${commit.session}, ${new Date(commit.time).toLocaleString()}`,
        ...commit.files.slice(0, 20).map((each) => `${each.path} ${fate(each)}`),
      ].join("\n"),
      iconPath: new vscode.ThemeIcon(commit.undoneBy ? "circle-slash" : commit.undoes ? "discard" : "git-commit"),
      contextValue: commit.undoneBy ? "commitUndone" : "commit",
      collapsibleState: isSingle ? vscode.TreeItemCollapsibleState.None : vscode.TreeItemCollapsibleState.Collapsed,
    };
  }

  /** One text file is shown side by side, and anything else as a patch. */
  async showDiff(given?: CommitNode): Promise<void> {
    const node = given ?? (await this.pick("Show the diff of which commit?", () => true));
    if (!node) return;
    const { server, commit } = node;
    const identity = `${server.folder}:${commit.id}`;
    const file = node.file ?? (commit.files.length === 1 ? commit.files[0] : undefined);
    if (file) {
      const { before, after } = await server.call(protocol.commitTexts, { id: commit.id, path: file.path });
      if (before !== null && after !== null && before !== after) {
        const name = path.basename(file.path);
        const side = (which: string, text: string) => this.pages.add(name, `${identity}:${file.path}:${which}`, text);
        const title = `${name} (commit ${commit.id} by ${commit.session})`;
        await vscode.commands.executeCommand("vscode.diff", side("before", before), side("after", after), title);
        return;
      }
    }
    const { diff } = await server.call(protocol.commitDiff, { id: commit.id });
    await this.pages.show(`commit ${commit.id}.diff`, identity, diff);
  }

  async undo(given?: CommitNode): Promise<void> {
    const node = given ?? (await this.pick("Undo which commit?", ({ commit }) => !commit.undoneBy));
    if (node) await node.server.call(protocol.undo, { id: node.commit.id });
  }

  dispose(): void {
    clearTimeout(this.refreshTimer);
    for (const each of this.owned) each.dispose();
  }

  private refresh(): void {
    this.refreshTimer ??= setTimeout(() => {
      this.refreshTimer = undefined;
      this.changes.fire();
    }, REFRESH_PAUSE_MS);
  }

  private details({ server, commit }: CommitNode): string {
    const time = new Date(commit.time);
    const isToday = time.toDateString() === new Date().toDateString();
    return [
      commit.session,
      commit.undoes ? `undo of ${commit.undoes}` : commit.tool,
      commit.undoneBy && "undone",
      this.servers.leaders.length > 1 && server.name,
      time.toLocaleString(undefined, isToday ? { timeStyle: "short" } : { dateStyle: "medium" }),
    ]
      .filter(Boolean)
      .join(" · ");
  }

  private async pick(placeHolder: string, fits: (node: CommitNode) => boolean): Promise<CommitNode | undefined> {
    if (!this.servers.leaders.length) throw new Error('Pillion is not connected. "Pillion: Check Health" says why.');
    const items = (await this.getChildren()).filter(fits).map((node) => ({
      node,
      label: withoutIcons(subject(node.commit)),
      description: withoutIcons(this.details(node)),
    }));
    const options = { placeHolder: items.length ? placeHolder : "There are no commits yet.", matchOnDescription: true };
    return (await vscode.window.showQuickPick(items, options))?.node;
  }
}

function subject({ id, files }: protocol.HistoryEntry): string {
  return `#${id} ${nameOrCount(files.map((file) => file.path))}`;
}

export function fate({ kind, movedFrom }: protocol.HistoryFile): string {
  return movedFrom ? `moved from ${movedFrom}` : kind === "changed" ? "" : kind;
}
