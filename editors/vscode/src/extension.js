/** The entry point: it makes the views, and registers the commands. */

"use strict";

const vscode = require("vscode");
const { Commits } = require("./commits");
const { healthReport } = require("./health");
const { Highlights } = require("./highlights");
const { followMoves } = require("./moves");
const { Pages } = require("./pages");
const { pickDefinition, pickFile, pickLine } = require("./pickers");
const { copyReference } = require("./reference");
const { watchOpenFiles } = require("./reload");
const { Results } = require("./results");
const { Review } = require("./review");
const { openHit } = require("./search");
const { Servers } = require("./servers");
const { Sessions } = require("./sessions");
const { Status } = require("./status");
const { showError } = require("./text");

/** @import { CommitNode } from "./commits" */
/** @import { ReviewedFile } from "./review" */
/** @import { Hit } from "./search" */

/** @param {vscode.ExtensionContext} context */
function activate({ subscriptions, extension, extensionUri }) {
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

  /** @type {Record<string, (item: never) => unknown>} */
  const commands = {
    find: () => pickFile(servers, results),
    grep: () => pickLine(servers, results),
    explore: () => pickDefinition(servers, results, { orWord: false }),
    exploreAtCursor: () => pickDefinition(servers, results, { orWord: true }),
    /** @param {Hit} hit */
    openHit: (hit) => openHit(hit, { preserveFocus: true }),
    copyReference: () => copyReference(servers),
    /** @param {CommitNode} [node] */
    showDiff: (node) => commits.showDiff(node),
    /** @param {CommitNode} [node] */
    undo: (node) => commits.undo(node),
    /** @param {CommitNode} [node] */
    review: (node) => review.open(node?.commit && { server: node.server, session: node.commit.session }),
    /** @param {ReviewedFile} file */
    showReviewedFile: (file) => review.show(file),
    /** @param {ReviewedFile} [file] */
    revertFile: (file) => review.revert(file),
    checkHealth: async () =>
      pages.show("Pillion health", "", await healthReport(servers, extension.packageJSON.version)),
    restart: () => servers.restart(),
    help: () => vscode.commands.executeCommand("markdown.showPreview", vscode.Uri.joinPath(extensionUri, "README.md")),
  };
  for (const [name, run] of Object.entries(commands)) {
    /** @param {never} item */
    const guarded = (item) => Promise.resolve(item).then(run).catch(showError);
    subscriptions.push(vscode.commands.registerCommand(`pillion.${name}`, guarded));
  }
  servers.reconcile();
}

exports.activate = activate;
