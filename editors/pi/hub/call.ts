/** The types of one tool call, which the tools and the features that adapt them share. */

import type {
  AgentToolResult,
  ExtensionContext,
  ExtensionToolContext,
  ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import type { Declaration, Params } from "../link/protocol.ts";

export type ToolResult = AgentToolResult<unknown>;

/** One call that the model has made. */
export interface Call {
  id: string;
  name: string;
  params: Params;
  signal: AbortSignal | undefined;
  /** Draws a result that is not final. */
  update(text: string): void;
  ctx: ExtensionToolContext;
  root: string;
  readFolders?: string[];
}

/** What a feature changes about one of the server's tools. */
export interface Adapter {
  schema?(schema: Declaration["schema"], ctx: ExtensionContext): Declaration["schema"];
  prepareLoadout?: ToolDefinition["prepareLoadout"];
  run?(call: Call, send: (params: Params) => Promise<ToolResult>): Promise<ToolResult>;
}
