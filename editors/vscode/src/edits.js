/** Applies an agent's edit to an unsaved document as one undo step, or declines it whole. */

"use strict";

const vscode = require("vscode");
const { changedWords } = require("./words");

/** @import * as lsp from "vscode-languageserver-protocol" */

const SHRINKING_MS = 100;
const MAX_REPLACEMENTS = 500;

/**
 * @param {vscode.TextDocument} document
 * @param {lsp.TextDocumentEdit} change
 * @param {string} label
 * @returns {Promise<lsp.ApplyWorkspaceEditResult>}
 */
async function applyEdit(document, change, label) {
  const outrun = { applied: false, failureReason: "the text changed before the edit arrived" };
  if (document.version !== change.textDocument.version) return outrun;

  // Keystrokes reach the window before they reach us, so the window checks the version again. But it first
  // shrinks edits to the active editor in a worker, and forgets their version while it waits: a key pressed
  // just then would be overwritten. Edits that carry metadata skip that step, so we shrink them ourselves.
  const metadata = { label, needsConfirmation: false };
  const edit = new vscode.WorkspaceEdit();
  const deadline = Date.now() + SHRINKING_MS;
  for (const each of change.edits) {
    if (!("newText" in each)) return { applied: false, failureReason: "snippets are not supported" };
    const { start, end } = each.range;
    const whole = new vscode.Range(start.line, start.character, end.line, end.character);
    for (const { range, newText } of shrunk(document, whole, each.newText, deadline)) {
      edit.replace(document.uri, range, newText, metadata);
    }
  }
  return (await vscode.workspace.applyEdit(edit)) ? { applied: true } : outrun;
}

/**
 * Replaces only the words that differ, so that a cursor among the others stays where it is.
 * @param {vscode.TextDocument} document
 * @param {vscode.Range} range
 * @param {string} text
 * @param {number} deadline
 * @returns {vscode.TextEdit[]}
 */
function shrunk(document, range, text, deadline) {
  const replacements = changedWords(document.getText(range), text, deadline);
  if (!replacements || replacements.length > MAX_REPLACEMENTS) return [vscode.TextEdit.replace(range, text)];
  const base = document.offsetAt(range.start);
  return replacements.map(({ start, end, text }) =>
    vscode.TextEdit.replace(new vscode.Range(document.positionAt(base + start), document.positionAt(base + end)), text),
  );
}

exports.applyEdit = applyEdit;
