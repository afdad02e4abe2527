import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";

/** Pillion names files with symlinks resolved; VS Code names them as they were opened. */
export function realPath(file: string): string {
  try {
    return fs.realpathSync.native(file);
  } catch {
    const parent = path.dirname(file);
    return parent === file ? file : path.join(realPath(parent), path.basename(file));
  }
}

export function isWithin(file: string, folder: string): boolean {
  return file === folder || file.startsWith(path.join(folder, path.sep));
}

/** The repositories at or above a path, the nearest first. The home folder does not count as one. */
export function repositoriesOf(file: string): string[] {
  const home = realPath(os.homedir());
  const repositories: string[] = [];
  for (let folder = realPath(file); folder !== home && folder !== path.dirname(folder); folder = path.dirname(folder)) {
    if ([".git", ".jj"].some((marker) => fs.existsSync(path.join(folder, marker)))) repositories.push(folder);
  }
  return repositories;
}

/** The file that a name in one of Pillion's replies stands for. */
export function resolveName(folder: string, name: string): string {
  const spelled = path.resolve(name.startsWith("../") ? realPath(folder) : folder, name);
  if (!name.includes("\\x") || fs.existsSync(spelled)) return spelled;
  return spelled.replace(/\\x([01][0-9A-F])/g, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
}
