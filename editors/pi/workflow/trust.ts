/** Asking the person to trust a repository's checks before the work begins, and not when it is over. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { guarded, warn } from "../base/guarded.ts";
import type { Hub } from "../hub/hub.ts";
import { installation } from "../hub/installation.ts";
import { askPerson } from "./boundaries.ts";

const YES = "Yes, trust them";

/** The dialog for trust. It comes once for the same checks: at a prompt that asks for work, else before the first change. */
export class TrustQuestion {
  private readonly pi: ExtensionAPI;
  private readonly asked = new Set<string>();
  private untrusted: string[] = [];

  constructor(pi: ExtensionAPI, hub: Hub) {
    this.pi = pi;
    pi.on(
      "tool_call",
      guarded(async ({ toolName }, ctx) => {
        const tool = hub.running?.declarations.find(({ name }) => name === toolName);
        if (tool && !tool.readOnly && tool.group !== "memory" && toolName !== "lsp") await this.ask(ctx);
        return undefined;
      }),
    );
  }

  async consider(untrusted: string[], isWork: boolean, ctx: ExtensionContext): Promise<void> {
    this.untrusted = untrusted;
    if (isWork) await guarded(() => this.ask(ctx))(null, ctx);
  }

  private async ask(ctx: ExtensionContext): Promise<void> {
    if (this.untrusted.every((name) => this.asked.has(name))) return;
    for (const name of this.untrusted) this.asked.add(name);
    if (!ctx.hasUI) return warn(ctx, "Pillion cannot verify this work until you run `pillion trust`.");
    // With no terminal the command only lists. The server has no method for this, so that no agent can be offered it.
    const trust = (...flags: string[]) => this.pi.exec(installation().command, ["trust", ...flags], { cwd: ctx.cwd });
    const { stdout: listing, stderr } = await trust();
    if (!listing) throw new Error(stderr);
    const question = "The gate needs this repository's checks to verify the work. Trust them?";
    if ((await askPerson(ctx, question, listing.trimEnd(), [YES])) !== YES) return;
    if ((await trust()).stdout !== listing) throw new Error("They changed while you were asked. Run `pillion trust`.");
    const granted = await trust("--yes");
    if (granted.code) throw new Error(granted.stderr);
  }
}
