/** Child agents: the tools that start them, and their live status. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { piSetting } from "../base/settings.ts";
import type { Hub } from "../hub/hub.ts";
import { Refusal } from "../link/protocol.ts";
import { fromResult } from "../tools/results.ts";
import { follow, parentOf } from "./jobs.ts";

type Tiers = Record<string, string | { provider?: string; model?: string } | undefined>;

const METHODS = { rlm_query: "pillion/rlmQuery", subagent: "pillion/subagent" };
const GUIDANCE = `\
Your context is finite, so size work up before you read it: count files and matches, and look at outlines.
Search first, and do what is small yourself. Delegate a part that is large and stands alone, with a prompt that holds \
all the child needs and says what to report. Calls made in one turn run side by side.
Then combine the reports. They are claims; the bracketed rows after them are measured. \
A child's changes reach you only through \`jobs\` absorb.`;

export function addDelegation(pi: ExtensionAPI, hub: Hub): void {
  for (const [name, method] of Object.entries(METHODS)) {
    hub.adapters.set(name, {
      schema(schema, ctx) {
        const { tier, ...others } = schema.properties;
        return tier && !hasAdvisor(ctx) ? { ...schema, properties: others } : schema;
      },
      async run(call) {
        const { params, ctx, update, signal } = call;
        const model = name === "subagent" ? modelFor(String(params.tier ?? "peer"), ctx) : undefined;
        const order = { ...params, model, parent: parentOf(pi, ctx) };
        const result = await follow(pi, hub.running!.session, method, order, update, signal);
        return { ...fromResult({ text: result.text }, call), isError: !["done", "running"].includes(result.job.state) };
      },
    });
  }

  hub.addSection("pillion_delegation", async () => {
    const context = process.env.CONTEXT && `Your task came with text, in the file ${process.env.CONTEXT} ($CONTEXT).`;
    const mayDelegate = hub.ourTools.includes("rlm_query") && pi.getActiveTools().includes("rlm_query");
    return [process.env.PILLION_JOB && context, mayDelegate && GUIDANCE].filter(Boolean).join("\n");
  });
}

function hasAdvisor(ctx: ExtensionContext): boolean {
  try {
    return Boolean(modelFor("advisor", ctx));
  } catch {
    return false;
  }
}

/** Undefined for the current model. */
function modelFor(tier: string, ctx: ExtensionContext): string | undefined {
  const given = piSetting<Tiers>(ctx, "subagent")?.[tier];
  const name = typeof given === "object" ? `${given.provider}/${given.model}` : given;
  if (!name && tier === "peer") return undefined;
  const isAvailable = ctx.modelRegistry.getAvailable().some(({ provider, id }) => `${provider}/${id}` === name);
  const isOwn = tier === "advisor" && name === `${ctx.model?.provider}/${ctx.model?.id}`;
  if (isAvailable && !isOwn) return name;
  const problem = !name ? "is not set" : isOwn ? "names your own model" : `names ${name}, which is not available`;
  throw new Refusal(`Pi's \`subagent.${tier}\` setting ${problem}.`, { reason: "not_found" });
}
