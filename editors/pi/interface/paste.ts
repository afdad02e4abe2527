/** `/paste`: the next paste stays whole in the editor, where Pi would fold a long one into a marker. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { guarded } from "../base/guarded.ts";
import type { Hub } from "../hub/hub.ts";

const PASTE_START = "\x1b[200~";
const WIDGET = "pillion-paste";

export function addPaste(hub: Hub): void {
  let stopListening: (() => void) | undefined;

  function stop({ ui }: ExtensionContext): void {
    stopListening?.();
    stopListening = undefined;
    ui.setWidget(WIDGET, undefined);
  }

  const unfold = guarded((before: string, ctx) => {
    const text = ctx.ui.getEditorText();
    // Then a dialog took the paste.
    if (text === before) return;
    ctx.ui.setEditorText(text);
    stop(ctx);
  });

  hub.addOwnCommand("paste", {
    description: "Keep the next paste as full text",
    forms: {
      async ""(_, ctx) {
        if (ctx.mode !== "tui") throw new Error("It needs Pi's terminal editor.");
        const { ui } = ctx;
        ui.setWidget(WIDGET, [
          ui.theme.fg("muted", "The next paste enters as full text. /paste cancel takes that back."),
        ]);
        stopListening ??= ui.onTerminalInput((data) => {
          if (!data.startsWith(PASTE_START)) return undefined;
          // Pi goes first, since it cleans what is pasted.
          const before = ui.getEditorText();
          queueMicrotask(() => void unfold(before, ctx));
          return undefined;
        });
      },
      async cancel(_, ctx) {
        stop(ctx);
        return "Long pastes are folded, as usual.";
      },
    },
  });
}
