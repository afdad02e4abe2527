/** The reads that Pi's own tool answers: images, and files outside the workspace. */

import {
  createReadToolDefinition,
  detectSupportedImageMimeTypeFromFile,
  type ExtensionAPI,
} from "@earendil-works/pi-coding-agent";
import type { Call, ToolResult } from "./call.ts";
import { requireReadable } from "./confinement.ts";
import { absolute } from "./paths.ts";
import { Refusal } from "./protocol.ts";
import { describeIfUnseeable } from "./vision.ts";

/** Undefined if Pillion's refusal stands. */
export async function readWithPi(pi: ExtensionAPI, call: Call, refusal: Refusal): Promise<ToolResult | undefined> {
  const { id, params, signal, ctx } = call;
  const path = absolute(String(params.path), ctx.cwd);
  if (!(await isForPi(path, refusal))) return undefined;
  requireReadable(path, ctx.cwd, call);
  if (params.symbol) throw new Refusal(`${refusal.message} It can be read without \`symbol\`.`, refusal.data);
  const tool = createReadToolDefinition(ctx.cwd, { autoResizeImages: pi.getSettings().images?.autoResize });
  const input = { path, offset: params.offset as number | undefined, limit: params.limit as number | undefined };
  return describeIfUnseeable(pi, call, await tool.execute(id, input, signal, undefined, ctx));
}

async function isForPi(path: string, { data: { reason } }: Refusal): Promise<boolean> {
  if (reason === "binary" || reason === "too_large") return !!(await detectSupportedImageMimeTypeFromFile(path));
  // Pi also tries the odd spaces and quotes that macOS puts in the names of screenshots.
  return reason === "outside_workspace" || (reason === "not_found" && /\.(png|jpe?g|gif|webp|bmp)$/i.test(path));
}
