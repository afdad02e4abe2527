/** Registering the server's tools with Pi, and running them. */

import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { isChildAgent, isLeaf } from "../base/depth.ts";
import { messageOf } from "../base/guarded.ts";
import { withoutMention } from "../base/paths.ts";
import type { Adapter, Call, ToolResult } from "../hub/call.ts";
import type { Running } from "../hub/hub.ts";
import { type Declaration, type Params, Refusal } from "../link/protocol.ts";
import type { Session } from "../link/session.ts";
import { changeOutside, searchOutside } from "./outside.ts";
import { readImage, readWithPi } from "./reading.ts";
import { renderers } from "./render.ts";
import { failure, fromRefusal, fromResult } from "./results.ts";
import { IMAGE_PARAM } from "./vision.ts";

/** Returns the names of the tools that are now Pillion's, and of those that another extension holds. */
export function registerTools(
  pi: ExtensionAPI,
  running: Running,
  adapters: ReadonlyMap<string, Adapter>,
  ctx: ExtensionContext,
) {
  const offered = running.declarations
    .filter(({ name, forModels }) => forModels && !(name === "lsp" && isChildAgent()))
    .filter(({ group }) => !(group === "delegation" && isLeaf()))
    .map((tool) => ({ ...tool, schema: adapters.get(tool.name)?.schema?.(tool.schema, ctx) ?? tool.schema }));
  const active = pi.getActiveTools();
  // A person who kept `read` but switched `edit` off wants no other way to change files either.
  const mayChange = active.includes("edit") || !active.includes("read");
  const isWanted = ({ group, readOnly }: Declaration) =>
    ["core", "delegation"].includes(group) && (readOnly || mayChange);

  const definitions = offered.map((tool) => definition(pi, running, tool, adapters.get(tool.name), isWanted(tool)));
  for (const each of definitions) pi.registerTool(each);
  const holders = new Map(pi.getAllTools().map(({ name, parameters }) => [name, parameters]));
  const ours = definitions.filter(({ name, parameters }) => holders.get(name) === parameters).map(({ name }) => name);
  // Pi's own grep and find are off by default, and a tool that replaces another takes over its state.
  const switchedOn = active.includes("read") ? ["grep", "find"] : offered.filter(isWanted).map(({ name }) => name);
  pi.setActiveTools([...pi.getActiveTools(), ...switchedOn.filter((name) => ours.includes(name))]);
  return { ours, taken: offered.map(({ name }) => name).filter((name) => holders.has(name) && !ours.includes(name)) };
}

function definition(
  pi: ExtensionAPI,
  { session, status: { root, readFolders } }: Running,
  tool: Declaration,
  adapter: Adapter | undefined,
  defaultActive: boolean,
): ToolDefinition {
  const { name, description, schema, readOnly } = tool;
  const isRead = name === "read";
  return {
    name,
    label: name,
    description: isRead ? `${description} Also reads images.` : description,
    promptSnippet: description.split(/\.(?: |$)/)[0],
    parameters: isRead ? { ...schema, properties: { ...schema.properties, image: IMAGE_PARAM } } : schema,
    annotations: { readOnlyHint: readOnly, destructiveHint: !readOnly, openWorldHint: false },
    defaultActive,
    prepareArguments: withoutNulls,
    prepareLoadout: adapter?.prepareLoadout,
    ...renderers(name),
    async execute(id, given, signal, onUpdate, ctx) {
      try {
        const params = { ...(given as Params) };
        if (typeof params.path === "string") params.path = withoutMention(params.path, ctx.cwd);
        const update = (text: string) => onUpdate?.({ content: [{ type: "text", text }], details: undefined });
        const call = { id, name, params, signal, update, ctx, root, readFolders };
        const send = (params: Params) => run(pi, session, tool, { ...call, params });
        return await (adapter?.run ? adapter.run(call, send) : send(params));
      } catch (error) {
        return error instanceof Refusal ? fromRefusal(error) : failure(messageOf(error));
      }
    },
  };
}

/** Where a string is required, Pi would turn null into "null", and a write would put that in the file. */
function withoutNulls(given: unknown): Params {
  return Object.fromEntries(Object.entries(given ?? {}).filter(([, value]) => value !== null));
}

async function run(pi: ExtensionAPI, session: Session, tool: Declaration, call: Call): Promise<ToolResult> {
  const search = searchOutside(call);
  if (search) return search;
  const params = tool.name === "read" ? { ...call.params, image: undefined } : call.params;
  try {
    const result = await session.call(tool, params, call.signal);
    return result.image ? await readImage(pi, call, result) : fromResult(result, call);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const fromPi = await (tool.name === "read" ? readWithPi(pi, call, error) : changeOutside(call, error));
    return fromPi ?? fromRefusal(error);
  }
}
