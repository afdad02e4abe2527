/** The report of "Pillion: Check Health". */

"use strict";

const vscode = require("vscode");
const protocol = require("./protocol");
const { NO_FOLDER, UNTRUSTED } = require("./servers");
const { messageOf } = require("./text");

/** @import { Server } from "./server" */
/** @import { Servers } from "./servers" */

/**
 * @param {Servers} servers
 * @param {string} version
 * @returns {Promise<string>}
 */
async function healthReport(servers, version) {
  const sections = [`Pillion extension ${version} in ${vscode.env.appName} ${vscode.version}`];
  if (!vscode.workspace.isTrusted) sections.push(`Problem: ${UNTRUSTED}`);
  else if (!servers.all.length) sections.push(`Problem: ${NO_FOLDER}`);
  sections.push(...(await Promise.all(servers.all.map(section))));
  if (vscode.workspace.getConfiguration("files").get("autoSave") === "afterDelay") {
    sections.push("Note: Auto Save is on, so an agent's edit to your unsaved text is soon saved with it.");
  }
  return `${sections.join("\n\n")}\n`;
}

/**
 * @param {Server} server
 * @returns {Promise<string>}
 */
async function section(server) {
  const report = await server.call(protocol.status, {}).then(
    ({ text }) => `Connected.\n${text}`,
    (error) => `Problem: ${messageOf(error)}`,
  );
  return `${server.folder}\nprogram: ${server.program}\n${report}`.replaceAll("\n", "\n  ");
}

exports.healthReport = healthReport;
