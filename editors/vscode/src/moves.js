/** A file that an agent moved takes its tabs along. Left behind, a tab would bring the old file back when saved. */

"use strict";

const path = require("node:path");
const vscode = require("vscode");
const { realPath } = require("./paths");
const { withoutLinks } = require("./text");

/** @import { CommitNotice } from "./protocol" */

/** @param {CommitNotice} notice */
async function followMoves({ files }) {
  await Promise.all(
    files.map(({ uri, movedFrom }) => movedFrom && follow(vscode.Uri.parse(movedFrom).fsPath, vscode.Uri.parse(uri))),
  );
}

/**
 * @param {string} from
 * @param {vscode.Uri} to
 */
async function follow(from, to) {
  // Replacing the editor in front drops the keyboard's focus, and taking it back might steal it from a terminal.
  const isInFront = cleanTabsOf(from).some((tab) => tab.isActive && tab.group.isActive);
  if (isInFront) {
    const news = `${path.basename(from)} was moved to ${vscode.workspace.asRelativePath(to)}.`;
    if (!(await vscode.window.showInformationMessage(withoutLinks(news), "Follow"))) return;
  }
  for (const tab of cleanTabsOf(from)) await openBeside(tab, to, isInFront);
  await vscode.window.tabGroups.close(cleanTabsOf(from), true);
}

/**
 * Asked afresh after every wait: the person may have typed, and VS Code replaces its tab objects.
 * @param {string} file
 * @returns {vscode.Tab[]}
 */
function cleanTabsOf(file) {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input, isDirty }) => {
      const isFile = input instanceof vscode.TabInputText && input.uri.scheme === "file";
      return isFile && !isDirty && realPath(input.uri.fsPath) === file;
    });
}

/**
 * @param {vscode.Tab} tab
 * @param {vscode.Uri} file
 * @param {boolean} takesFocus
 */
async function openBeside({ group, isActive }, file, takesFocus) {
  const { viewColumn } = group;
  const shown = vscode.window.visibleTextEditors.find((editor) => editor.viewColumn === viewColumn);
  await vscode.commands.executeCommand("vscode.open", file, {
    viewColumn,
    selection: isActive ? shown?.selection : undefined,
    preview: false,
    preserveFocus: !takesFocus,
    // The published types lack this switch, which keeps a hidden tab hidden.
    background: !isActive,
  });
}

exports.followMoves = followMoves;
