/** Applies an agent's edit to an unsaved document as one undo step, or declines it whole. */

import { diffWordsWithSpace } from "diff";
import * as vscode from "vscode";
import type * as lsp from "vscode-languageserver-protocol/node";

const SHRINKING_MS = 100;
const MAX_PARTS = 1000;

export async function applyEdit(
  document: vscode.TextDocument,
  change: lsp.TextDocumentEdit,
  label: string,
): Promise<lsp.ApplyWorkspaceEditResult> {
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

/** Replaces only the words that differ, so that a cursor among the others stays where it is. */
function shrunk(document: vscode.TextDocument, range: vscode.Range, text: string, deadline: number): vscode.TextEdit[] {
  const timeout = deadline - Date.now();
  const parts = timeout > 0 && diffWordsWithSpace(document.getText(range), text, { timeout });
  if (!parts || parts.length > MAX_PARTS) return [vscode.TextEdit.replace(range, text)];
  const edits: vscode.TextEdit[] = [];
  let offset = document.offsetAt(range.start);
  for (const { added, removed, value } of parts) {
    const start = document.positionAt(offset);
    if (!added) offset += value.length;
    if (!added && !removed) continue;
    const last = edits.at(-1);
    if (added && last?.range.end.isEqual(start)) last.newText += value;
    else edits.push(vscode.TextEdit.replace(new vscode.Range(start, document.positionAt(offset)), added ? value : ""));
  }
  return edits;
}
