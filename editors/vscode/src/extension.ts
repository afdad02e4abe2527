import * as vscode from "vscode";
import { type CommitNode, Commits } from "./commits";
import { healthReport } from "./health";
import { Highlights } from "./highlights";
import { followMoves } from "./moves";
import { Pages } from "./pages";
import { pickFile, pickLine } from "./pickers";
import { copyReference } from "./reference";
import { watchOpenFiles } from "./reload";
import { Results } from "./results";
import { Review, type ReviewedFile } from "./review";
import { type Hit, openHit } from "./search";
import { Servers } from "./servers";
import { Sessions } from "./sessions";
import { Status } from "./status";
import { showError } from "./text";

export function activate({ subscriptions, extension, extensionUri }: vscode.ExtensionContext): void {
  const servers = new Servers();
  const pages = new Pages();
  const commits = new Commits(servers, pages);
  const highlights = new Highlights();
  const results = new Results();
  const review = new Review(servers);
  subscriptions.push(servers, pages, commits, highlights, results, review);
  subscriptions.push(
    new Status(servers),
    new Sessions(servers),
    watchOpenFiles(),
    servers.onDidCommit((commit) => highlights.show(commit)),
    servers.onDidCommit((commit) => followMoves(commit).catch(showError)),
  );

  const commands: Record<string, (item: never) => unknown> = {
    find: () => pickFile(servers, results),
    grep: () => pickLine(servers, results),
    openHit: (hit: Hit) => openHit(hit, { preserveFocus: true }),
    copyReference: () => copyReference(servers),
    showDiff: (node?: CommitNode) => commits.showDiff(node),
    undo: (node?: CommitNode) => commits.undo(node),
    review: (node?: CommitNode) => review.open(node?.commit && { server: node.server, session: node.commit.session }),
    showReviewedFile: (file: ReviewedFile) => review.show(file),
    revertFile: (file?: ReviewedFile) => review.revert(file),
    checkHealth: async () =>
      pages.show("Pillion health", "", await healthReport(servers, extension.packageJSON.version)),
    restart: () => servers.restart(),
    help: () => vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.joinPath(extensionUri, "readme.md")),
  };
  for (const [name, run] of Object.entries(commands)) {
    const guarded = (item: never) => Promise.resolve(item).then(run).catch(showError);
    subscriptions.push(vscode.commands.registerCommand(`pillion.${name}`, guarded));
  }
  servers.reconcile();
}
