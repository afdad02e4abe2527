/** The boundary towards Pi: nothing is thrown across it. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { printable } from "./wording.ts";

export function guarded<Event, Answer>(
  handler: (event: Event, ctx: ExtensionContext) => Answer | Promise<Answer>,
): (event: Event, ctx: ExtensionContext) => Promise<Answer | undefined> {
  return async (event, ctx) => {
    try {
      return await handler(event, ctx);
    } catch (error) {
      warn(ctx, `Pillion: ${messageOf(error)}`);
      return undefined;
    }
  };
}

export function warn(ctx: ExtensionContext, message: string): void {
  tell(ctx, message, "warning");
}

/** Tell the person, also where Pi has no interface. */
export function tell(ctx: ExtensionContext, text: string, level: "info" | "warning" = "info"): void {
  const message = printable(text);
  try {
    if (ctx.hasUI) ctx.ui.notify(message, level);
    else console.error(message);
  } catch {
    // The context belongs to a session that has ended, so there is nobody to tell.
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
