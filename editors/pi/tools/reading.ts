/** The reads that Pi's own tool answers: images, and files outside the workspace. */

import {
  createReadToolDefinition,
  detectSupportedImageMimeTypeFromFile,
  type ExtensionAPI,
} from "@earendil-works/pi-coding-agent";
import { absolute } from "../base/paths.ts";
import type { Call, ToolResult } from "../hub/call.ts";
import { Refusal, type Result } from "../link/protocol.ts";
import { requireReadable } from "./confinement.ts";
import { noteSeen } from "./unseen.ts";
import { describeIfUnseeable } from "./vision.ts";

/** Pi's own tool scales an image to what the model takes. */
export function readImage(pi: ExtensionAPI, call: Call, { path }: Result): Promise<ToolResult> {
  return readAt(pi, call, absolute(path ?? String(call.params.path), call.ctx.cwd));
}

/** Undefined if Pillion's refusal stands. */
export async function readWithPi(pi: ExtensionAPI, call: Call, refusal: Refusal): Promise<ToolResult | undefined> {
  const { params, ctx } = call;
  if (typeof params.path !== "string" || params.paths) return undefined;
  const path = absolute(params.path, ctx.cwd);
  if (!(await isForPi(path, refusal))) return undefined;
  requireReadable(path, ctx.cwd, call);
  if (params.symbol) throw new Refusal(`${refusal.message} It can be read without \`symbol\`.`, refusal.data);
  if (Number(params.offset) < 0) throw new Refusal(`${refusal.message} It can be read from its start.`, refusal.data);
  return readAt(pi, call, path);
}

async function readAt(pi: ExtensionAPI, call: Call, path: string): Promise<ToolResult> {
  const { id, params, signal, ctx } = call;
  const tool = createReadToolDefinition(ctx.cwd, { autoResizeImages: pi.getSettings().images?.autoResize });
  const input = { path, offset: params.offset as number | undefined, limit: params.limit as number | undefined };
  const result = await tool.execute(id, input, signal, undefined, ctx);
  if ((input.offset ?? 1) <= 1 && !input.limit && !result.details?.truncation) noteSeen(path);
  return describeIfUnseeable(pi, call, result);
}

async function isForPi(path: string, { data: { reason } }: Refusal): Promise<boolean> {
  if (reason === "binary" || reason === "too_large") return !!(await detectSupportedImageMimeTypeFromFile(path));
  // Pi also tries the odd spaces and quotes that macOS puts in the names of screenshots.
  return reason === "outside_workspace" || (reason === "not_found" && /\.(png|jpe?g|gif|webp|bmp)$/i.test(path));
}
