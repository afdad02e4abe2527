/** Wording. Code, file names and session names stay text in widgets that would read them as markup. */

import * as path from "node:path";
import * as vscode from "vscode";

/** For labels, where `$(name)` would become an icon. */
export function withoutIcons(text: string): string {
  return text.replace(/\$\([a-z0-9-]+(~[a-z]+)?\)/gi, "\\$&");
}

/** For notifications, where `[text](command:...)` would become a link. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
}

export function nameOrCount(files: string[]): string {
  const [only, ...others] = files;
  return only && !others.length ? path.basename(only) : counted(files.length, "file");
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
