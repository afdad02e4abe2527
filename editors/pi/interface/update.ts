/** Comparing this copy of the extension with the one that the installed Pillion ships, and refreshing it. */

import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { real } from "../base/paths.ts";
import { counted } from "../base/wording.ts";
import { installation, OWN_FOLDER } from "../hub/installation.ts";

/** How this copy of the extension differs from the shipped one. */
interface Comparison {
  command: string;
  /** Of this copy, when Pi loaded it. */
  version: string;
  shippedVersion: string;
  /** How many of the shipped files this copy lacks, or has otherwise. */
  differing: number;
  isFromSetup: boolean;
}

const SHIPPED = /^(?!node_modules\/).*\.(ts|md)$|^package\.json$/;
const MAX_SETUP_MS = 60_000;
const NOT_FROM_SETUP = "`pillion setup pi` did not make this copy. Update it where it came from, or run that command.";

export async function compare({ command, version }: ReturnType<typeof installation>): Promise<Comparison> {
  const { from, to } = JSON.parse(await setup(command, "--print")) as { from: string; to: string };
  const isSame = (name: string) =>
    existsSync(join(OWN_FOLDER, name)) && readFileSync(join(OWN_FOLDER, name)).equals(readFileSync(join(from, name)));
  const names = readdirSync(from, { recursive: true, encoding: "utf8" }).filter((name) => SHIPPED.test(name));
  const differing = names.filter((name) => !isSame(name)).length;
  return {
    command,
    version,
    shippedVersion: installation(from).version,
    differing,
    isFromSetup: real(to) === OWN_FOLDER,
  };
}

export function describe(
  { version, shippedVersion, differing, isFromSetup }: Comparison,
  serverVersion?: string,
): string {
  const remedy = isFromSetup || !differing ? "Type /update." : NOT_FROM_SETUP;
  const difference = differing ? `It differs in ${counted(differing, "file")}.` : "Pi has loaded an earlier one.";
  const rows = [
    `Extension ${version}, in ${OWN_FOLDER}`,
    `Installed Pillion: ${shippedVersion}`,
    differing || version !== shippedVersion ? `${difference} ${remedy}` : "The extension is up to date.",
  ];
  if (serverVersion && serverVersion !== shippedVersion) {
    rows.push(`This workspace's daemon is still ${serverVersion}. Run \`pillion stop\`, then type /reload.`);
  }
  return rows.join("\n");
}

/** Returns what to tell the person once Pi has reloaded. */
export async function refresh({
  command,
  version,
  shippedVersion,
  differing,
  isFromSetup,
}: Comparison): Promise<string> {
  if (isFromSetup) await setup(command);
  else if (differing)
    throw new Error(`${OWN_FOLDER} differs from the installed Pillion's extension. ${NOT_FROM_SETUP}`);
  if (version !== shippedVersion) return `Updated the extension from ${version} to ${shippedVersion}, and reloaded.`;
  if (differing) return `Refreshed ${counted(differing, "file")} of the extension, and reloaded.`;
  return `The extension is up to date (${version}). Reloaded.`;
}

async function setup(command: string, ...flags: string[]): Promise<string> {
  // Pi's `--agent-dir` overrides the variable.
  const options = { env: { ...process.env, PI_CODING_AGENT_DIR: getAgentDir() }, timeout: MAX_SETUP_MS };
  try {
    return (await promisify(execFile)(command, ["setup", "pi", ...flags], options)).stdout;
  } catch (error) {
    const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: string };
    if (code === "ENOENT")
      throw new Error(`There is no \`${command}\`. Install Pillion, then run \`pillion setup pi\`.`);
    throw new Error(
      stderr
        ?.trim()
        .split("\n")
        .at(-1)
        ?.replace(/^pillion: /, "") || message,
    );
  }
}
