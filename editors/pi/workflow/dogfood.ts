/** Telling the server of each prompt, which it keeps only as a hash and only if dogfood is on; and `/dogfood`. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { ID } from "../hub/commands.ts";
import type { Hub, Running } from "../hub/hub.ts";
import type { Params, Result } from "../link/protocol.ts";

const METHOD = "pillion/dogfood";

export function addDogfood(pi: ExtensionAPI, hub: Hub): void {
  /** Prompts that were queued behind the run. Each begins its case when the model gets it. */
  let queued: string[] = [];

  async function record(prompt: string, steering = false): Promise<void> {
    await hub.running?.session.peek(METHOD, { action: "record", prompt, steering }).catch(() => {});
  }

  pi.on("before_agent_start", async (event) => {
    queued = [];
    if ("prompt" in event) await record(event.prompt);
  });
  pi.on("input", async ({ text, source, streamingBehavior }) => {
    if (source === "extension") return;
    if (streamingBehavior === "followUp") queued.push(text);
    if (streamingBehavior === "steer") await record(text, true);
  });
  pi.on("message_start", async ({ message }) => {
    if (message.role !== "user" || !queued.length) return;
    const { content } = message;
    const text = typeof content === "string" ? content : content.find((each) => each.type === "text")?.text;
    if (text === queued[0]) await record(queued.shift()!);
  });

  const ask = async ({ session }: Running, params: Params) => (await session.ask<Result>(METHOD, params)).text;
  const plain = ["status", "weekly", "report", "queue"].map((action) => [
    action,
    (_: unknown, running: Running) => ask(running, { action }),
  ]);
  hub.addCommand("dogfood", {
    description: "Show how often prompts passed at once, with help, or never",
    choices: { ID },
    forms: {
      "": (_, running) => ask(running, {}),
      ...Object.fromEntries(plain),
      "explain ID": ({ ID }, running) => ask(running, { action: "explain", id: Number(ID) }),
    },
  });
}
