/** Paths as models spell them for Pi. */

import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** Models copy the `@` with which a person mentions a file, and Pi's tools drop it. */
export function withoutMention(name: string, cwd: string): string {
  const isMention = name.startsWith("@") && !existsSync(resolve(cwd, name.split("/")[0] ?? name));
  return isMention && existsSync(absolute(name.slice(1), cwd)) ? name.slice(1) : name;
}

export function absolute(name: string, cwd: string): string {
  return resolve(cwd, name.startsWith("file://") ? fileURLToPath(name) : name.replace(/^~(?=\/|$)/, homedir));
}

/** The file that one of Pi's own tools takes a name for. */
export function asPiResolves(name: string, cwd: string): string {
  return absolute(name.replace(/[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g, " ").replace(/^@/, ""), cwd);
}

/** For when no server can be asked: the nearest repository below the home folder, else the folder itself. */
export function workspaceOf(cwd: string): string {
  const home = real(homedir());
  for (let folder = real(cwd); folder !== home && folder !== dirname(folder); folder = dirname(folder)) {
    if ([".git", ".jj"].some((marker) => existsSync(join(folder, marker)))) return folder;
  }
  return real(cwd);
}

export function isOutside(path: string, root: string): boolean {
  return !join(real(path), "/").startsWith(join(root, "/"));
}

/** With symlinks resolved as far as the path exists. */
export function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));
}
