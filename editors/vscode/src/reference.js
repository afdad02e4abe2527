/** Copies the selected lines as an agent would read them, so that a prompt can point at exactly that text. */

"use strict";

const vscode = require("vscode");
const protocol = require("./protocol");
const { counted } = require("./text");

/** @import { Servers } from "./servers" */

/** @param {Servers} servers */
async function copyReference(servers) {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") throw new Error("A hashline reference needs a selection in a file.");
  const { document, selection } = editor;
  // A selection of whole lines ends at the start of the next one, and VS Code shows a line after the final newline.
  const endsAtLineStart = !selection.isSingleLine && selection.end.character === 0;
  const lineCount = document.lineCount - Number(document.lineAt(document.lineCount - 1).text === "");
  const last = Math.max(1, Math.min(selection.end.line + Number(!endsAtLineStart), lineCount));
  const first = Math.min(selection.start.line + 1, last);

  const params = { path: document.uri.fsPath, offset: first, limit: last - first + 1, raw: true };
  const { text } = await servers.forFile(document.uri).call(protocol.read, params);
  const lines = text.split("\n");
  const header = lines.find((line) => /^\[.*#[0-9A-F]{16}\]$/.test(line));
  const rows = lines.filter((line) => /^\d+:/.test(line));
  await vscode.env.clipboard.writeText(`${[header, ...rows].join("\n")}\n`);
  if (rows.length && rows.length < params.limit) {
    void vscode.window.showWarningMessage(
      `Copied the first ${rows.length} of ${params.limit} lines: a read shows no more.`,
    );
  } else {
    vscode.window.setStatusBarMessage(`Copied a reference to ${counted(rows.length, "line")}`, 3000);
  }
}

exports.copyReference = copyReference;
