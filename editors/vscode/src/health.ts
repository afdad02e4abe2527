import * as vscode from "vscode";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { NO_FOLDER, type Servers, UNTRUSTED } from "./servers";
import { messageOf } from "./text";

export async function healthReport(servers: Servers, version: string): Promise<string> {
  const sections = [`Pillion extension ${version} in ${vscode.env.appName} ${vscode.version}`];
  if (!vscode.workspace.isTrusted) sections.push(`Problem: ${UNTRUSTED}`);
  else if (!servers.all.length) sections.push(`Problem: ${NO_FOLDER}`);
  sections.push(...(await Promise.all(servers.all.map(section))));
  if (vscode.workspace.getConfiguration("files").get("autoSave") === "afterDelay") {
    sections.push("Note: Auto Save is on, so an agent's edit to your unsaved text is soon saved with it.");
  }
  return `${sections.join("\n\n")}\n`;
}

async function section(server: Server): Promise<string> {
  const report = await server.call(protocol.status, {}).then(
    ({ text }) => `Connected.\n${text}`,
    (error: unknown) => `Problem: ${messageOf(error)}`,
  );
  return `${server.folder}\nprogram: ${server.program}\n${report}`.replaceAll("\n", "\n  ");
}
