/** What a child agent may touch. Pillion's tools hold it to that; this does so for Pi's own, which stand in for them. */

import { existsSync } from "node:fs";
import { basename, relative } from "node:path";
import type { ExtensionAPI, ToolInfo } from "@earendil-works/pi-coding-agent";
import { isChildAgent } from "../base/depth.ts";
import { messageOf } from "../base/guarded.ts";
import { asPiResolves, isOutside, real, workspaceOf } from "../base/paths.ts";
import type { Hub } from "../hub/hub.ts";
import { Refusal, type Status } from "../link/protocol.ts";

/** The folders that a child agent may read. */
export type Bounds = Pick<Status, "root" | "readFolders">;

const VERSION_CONTROL = /(^|\/)\.(git|jj)(\/|$)/i;
// A row of Pi's grep is `path:1: text` or `path-1- text`, and one of its find is a path.
const PATH_OF_ROW = /^(.*?)(([:-])\d+\3( |$)|$)/;

export function confineChild(pi: ExtensionAPI, hub: Hub): void {
  const isConfined = (tool: string) => isChildAgent() && !hub.ourTools.includes(tool);
  const boundsIn = (cwd: string): Bounds => hub.running?.status ?? { root: workspaceOf(cwd) };

  // Not `guarded`, which would let the call through if this failed.
  pi.on("tool_call", ({ toolName, input }, { cwd }) => {
    if (!isConfined(toolName)) return undefined;
    if (["edit", "write"].includes(toolName)) {
      return { block: true, reason: "A child agent changes files only through Pillion, whose tool this is not." };
    }
    if (!["read", "grep", "find", "ls"].includes(toolName)) return undefined;
    try {
      requireReadable(String((input as { path?: unknown }).path || "."), cwd, boundsIn(cwd));
      return undefined;
    } catch (error) {
      return { block: true, reason: error instanceof Refusal ? error.text : messageOf(error) };
    }
  });

  // Pi lists every skill, wherever it lies. Only a shell would reach those outside.
  pi.on("before_agent_start", ({ systemPromptOptions: options }, { cwd }) => {
    if (!isChildAgent() || options.selectedTools.includes("bash")) return;
    options.skills = options.skills.filter(({ filePath }) => {
      try {
        requireReadable(filePath, cwd, boundsIn(cwd));
        return true;
      } catch {
        return false;
      }
    });
  });

  // Pi's searches enter `.git`, where a remote's address may hold a token.
  pi.on("tool_result", ({ toolName, content }) => {
    if (!isConfined(toolName) || !["grep", "find"].includes(toolName)) return undefined;
    return { content: content.map((each) => (each.type === "text" ? { ...each, text: shownRows(each.text) } : each)) };
  });
}

/** A read-only child gets those of Pi's MCP tools that their servers mark read-only, whatever their exposure. */
export function keepMcpReadOnly(pi: ExtensionAPI, hub: Hub): void {
  if (process.env.PILLION_JOB_ACCESS !== "read") return;
  const isMcp = (name: string) => name.startsWith("mcp__");
  const isAllowed = (tool: ToolInfo) => tool.annotations?.readOnlyHint === true && tool.exposure !== "hidden";
  const mcpTools = () => pi.getAllTools().filter(({ name }) => isMcp(name));
  const allowed = () => mcpTools().flatMap((tool) => (isAllowed(tool) ? [tool.name] : []));

  // Pi switches a server's tools on as it connects, which may be after our last event. It then asks each active tool.
  hub.adapters.set("git", {
    prepareLoadout: () => ({ hiddenDeclarations: mcpTools().flatMap((tool) => (isAllowed(tool) ? [] : [tool.name])) }),
  });
  // Those that Pi would offer only through scripts, which this child cannot run.
  const offer = () => pi.setActiveTools([...new Set([...pi.getActiveTools(), ...allowed()])]);
  pi.on("before_agent_start", offer);
  pi.on("turn_start", offer);
  pi.on("tool_call", ({ toolName }) => {
    if (!isMcp(toolName) || allowed().includes(toolName)) return undefined;
    return { block: true, reason: "This child agent is read-only, and that tool is not marked so." };
  });
}

/** Throws unless one of Pi's own tools may be given this name. A person's own agent may read anything. */
export function requireReadable(name: string, cwd: string, { root, readFolders = [] }: Bounds): void {
  if (!isChildAgent()) return;
  const path = asPiResolves(name, cwd);
  const { CONTEXT } = process.env;
  const isContext = CONTEXT && real(path) === real(CONTEXT);
  if (!isContext && [root, ...readFolders].every((folder) => isOutside(path, folder))) {
    const places = [`the workspace ${root}`, ...readFolders, ...(CONTEXT ? ["its $CONTEXT"] : [])].join(", ");
    throw new Refusal(`A child agent reads only ${places}, and ${name} is elsewhere.`, { reason: "outside_workspace" });
  }
  if (!isOutside(path, root) && VERSION_CONTROL.test(relative(root, real(path)))) {
    throw new Refusal(`${name} is version control's own data.`, { reason: "outside_workspace" });
  }
  // Pi would go on to try other spellings, and one of those could be a link that leads out.
  if (!existsSync(path)) throw new Refusal(`There is no ${basename(path)} there.`, { reason: "not_found" });
}

function shownRows(text: string): string {
  const rows = text.split("\n").filter((row) => !VERSION_CONTROL.test(PATH_OF_ROW.exec(row)?.[1] ?? row));
  return rows.join("\n") || "No matches found";
}
