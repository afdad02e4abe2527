/** Showing an image to another model, where the session's own takes none. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { piSetting } from "../base/settings.ts";
import { textOf } from "../base/wording.ts";
import type { Call, ToolResult } from "../hub/call.ts";
import { failure } from "./results.ts";

const DETAILS = {
  brief: "Answer in one or two sentences.",
  standard: "Cover what matters, and quote any text that bears on it exactly.",
  detailed: "Be exhaustive: layout, colours, positions, and all legible text, quoted exactly.",
};

export const IMAGE_PARAM = {
  type: "object",
  description: "For an image that you cannot see: what a vision model should tell you about it.",
  properties: { query: { type: "string" }, detail: { type: "string", enum: Object.keys(DETAILS) } },
  additionalProperties: false,
};

const ADVICE = `Pi's \`vision\` setting, {"provider": …, "model": …}, names a model that describes images.`;

export async function describeIfUnseeable(pi: ExtensionAPI, call: Call, read: ToolResult): Promise<ToolResult> {
  const { params, signal, ctx } = call;
  const image = read.content.find((block) => block.type === "image");
  if (!image || !ctx.model || ctx.model.input.includes("image") || pi.getSettings().images?.blockImages) return read;

  const setting = piSetting<{ provider?: unknown; model?: unknown }>(ctx, "vision");
  if (!setting) return { ...read, content: [...read.content, { type: "text", text: ADVICE }] };
  const model = ctx.modelRegistry.find(String(setting.provider), String(setting.model));
  if (!model?.input.includes("image")) {
    const problem = model ? "takes no images either" : "is not a model that Pi knows";
    return failure(`${ctx.model.id} takes no images, and ${JSON.stringify(setting)} ${problem}. ${ADVICE}`);
  }

  const { query, detail = "standard" } = (params.image ?? {}) as { query?: string; detail?: keyof typeof DETAILS };
  const question = query || "Describe this image.";
  const answer = await ctx.modelRegistry.complete(
    model,
    {
      systemPrompt: `You are the eyes of a coding agent. Report only what the image shows. ${DETAILS[detail]}`,
      messages: [{ role: "user", content: [{ type: "text", text: question }, image], timestamp: Date.now() }],
    },
    { signal },
  );
  pi.appendUsage({ kind: "vision", provider: model.provider, model: model.id, usage: answer.usage });
  const name = `${model.provider}/${model.id}`;
  const description = textOf(answer);
  if (answer.stopReason === "error" || answer.stopReason === "aborted" || !description.trim()) {
    return failure(`The vision model ${name} gave no description: ${answer.errorMessage ?? "its answer was empty"}`);
  }
  const cut = answer.stopReason === "length" ? "\n[The description was cut short.]" : "";
  const text = `${textOf(read)}\nDescribed by ${name}:\n${description}${cut}`;
  return { content: [{ type: "text", text }], details: undefined };
}
