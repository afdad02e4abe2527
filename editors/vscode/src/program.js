/** Which `pillion` program serves a folder. */

"use strict";

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");

// Looked up once: a server must not be dropped because its program is away for an upgrade.
const DEFAULT_PROGRAM = installingProgram() ?? "pillion";

/**
 * @param {string} folder
 * @returns {string}
 */
function configuredProgram(folder) {
  const uri = vscode.Uri.file(folder);
  const program = String(vscode.workspace.getConfiguration("pillion", uri).get("path") || DEFAULT_PROGRAM);
  if (program.startsWith("~/")) return path.join(os.homedir(), program.slice(2));
  // A nested repository uses the program of the workspace folder that it lies in.
  const base = vscode.workspace.getWorkspaceFolder(uri) ?? vscode.workspace.workspaceFolders?.[0];
  return program.includes(path.sep) ? path.resolve(base?.uri.fsPath ?? os.homedir(), program) : program;
}

/**
 * The program whose `pillion setup vscode` installed this extension, if it is on this machine and still there.
 * @returns {string | undefined}
 */
function installingProgram() {
  const record = path.join(__dirname, "..", "installed.json");
  if (!fs.existsSync(record)) return undefined;
  const { command } = JSON.parse(fs.readFileSync(record, "utf8"));
  return fs.existsSync(command) ? command : undefined;
}

exports.configuredProgram = configuredProgram;
