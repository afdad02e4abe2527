/** The results that were kept from a picker, to be worked through one by one. */

"use strict";

const vscode = require("vscode");
const { excerpt, roleAndPlace } = require("./search");
const { counted, folderLabel } = require("./text");

/** @import { Answer, Hit } from "./search" */

/** @typedef {Hit | { uri: vscode.Uri; matches: Hit[] }} Node */

/**
 * The view of kept search results.
 * @implements {vscode.TreeDataProvider<Node>}
 * @implements {vscode.Disposable}
 */
class Results {
  /** @type {vscode.EventEmitter<void>} */
  #changes = new vscode.EventEmitter();
  /** @readonly */
  onDidChangeTreeData = this.#changes.event;
  #view = vscode.window.createTreeView("pillion.results", {
    treeDataProvider: this,
    showCollapseAll: true,
  });
  /** @type {Node[]} */
  #nodes = [];

  /**
   * @param {string} query
   * @param {Answer} answer
   */
  async show(query, { hits, isComplete, remarks }) {
    /** @type {Map<string, { uri: vscode.Uri; matches: Hit[] }>} */
    const files = new Map();
    for (const hit of hits.filter(({ match }) => match)) {
      const file = files.get(hit.uri.path) ?? { uri: hit.uri, matches: [] };
      file.matches.push(hit);
      files.set(hit.uri.path, file);
    }
    this.#nodes = files.size ? [...files.values()] : hits;
    this.#view.description = query;
    const count = counted(hits.length, "result");
    const summary = isComplete ? `${count}.` : `The first ${count}. Narrow the search for the rest.`;
    this.#view.message = [summary, ...remarks].join(" ");
    this.#changes.fire();
    await vscode.commands.executeCommand("setContext", "pillion.hasResults", true);
    await vscode.commands.executeCommand("pillion.results.focus");
  }

  /**
   * @param {Node} [parent]
   * @returns {Node[]}
   */
  getChildren(parent) {
    return !parent ? this.#nodes : "matches" in parent ? parent.matches : [];
  }

  /**
   * @param {Node} node
   * @returns {vscode.TreeItem}
   */
  getTreeItem(node) {
    const file = { resourceUri: node.uri, iconPath: vscode.ThemeIcon.File, description: folderOf(node.uri) };
    if ("matches" in node) return { ...file, collapsibleState: vscode.TreeItemCollapsibleState.Expanded };
    const command = { command: "pillion.openHit", title: "Open", arguments: [node] };
    if (node.definition) {
      const { name, icon } = node.definition;
      return { command, label: { label: name }, description: roleAndPlace(node), iconPath: new vscode.ThemeIcon(icon) };
    }
    return node.match ? { command, label: excerpt(node.match), description: `:${node.line}` } : { command, ...file };
  }

  dispose() {
    this.#view.dispose();
    this.#changes.dispose();
  }
}

/**
 * @param {vscode.Uri} file
 * @returns {string}
 */
function folderOf(file) {
  return folderLabel(vscode.workspace.asRelativePath(file));
}

exports.Results = Results;
exports.folderOf = folderOf;
