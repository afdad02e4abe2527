/** The side thread as data: how a session keeps it, how it is drawn, and the texts that models get of it. */

import { type ExtensionContext, getMarkdownTheme, type Theme } from "@earendil-works/pi-coding-agent";
import { Box, type Component, Markdown, Spacer, Text } from "@earendil-works/pi-tui";
import { printable } from "../base/wording.ts";

/** A side question and its answer. */
export interface Exchange {
  question: string;
  /** It was asked without the main conversation. */
  isTangent: boolean;
  answer?: string;
  /** Why there is no answer. */
  problem?: string;
}

/** The types of the session's entries. The main model sees none of them. */
export const ENTRY = { exchange: "pillion-btw", end: "pillion-btw-end", shownAgain: "pillion-btw-again" };

export const TEXTS = {
  aside:
    "Set your task aside, and answer only that question, briefly. You can change nothing. " +
    "A tool call above that has no result may still be running.",
  tangent: "Answer that question, briefly. You can change nothing.",
  earlier: "It follows on from this thread:",
  summarize:
    "Summarize this side thread for a coding agent who has not seen it. " +
    "Keep its decisions, facts, file names and open questions. Answer with the summary alone.",
  thread: "Here is a side thread that I had with another agent.",
  summary: "Here is the summary of a side thread that I had with another agent.",
};

/** The answered questions since the thread last ended, on the session's current branch. */
export function threadOf({ sessionManager }: ExtensionContext): Exchange[] {
  const entries = sessionManager.getBranch().filter((entry) => entry.type === "custom");
  return entries
    .slice(entries.findLastIndex(({ customType }) => customType === ENTRY.end) + 1)
    .flatMap(({ customType, data }) => (customType === ENTRY.exchange ? [data as Exchange] : []))
    .filter(({ answer }) => answer);
}

export function transcript(thread: Exchange[]): string {
  return thread.map(({ question, answer }) => `Question: ${question}\n\nAnswer: ${answer}`).join("\n\n");
}

/** As a quotation, so that nothing in it is taken for the person's request. Pi draws a prompt's controls raw. */
export function quoted(text: string): string {
  return text.split("\t").map(printable).join("\t").replace(/^/gm, "> ");
}

export function drawn(thread: Exchange[], theme: Theme): Component {
  const box = new Box(1, 1, (text) => theme.bg("customMessageBg", text));
  for (const [index, { question, isTangent, answer, problem = "" }] of thread.entries()) {
    const label = theme.fg("customMessageLabel", theme.bold(isTangent ? "btw:tangent" : "btw"));
    if (index) box.addChild(new Spacer(1));
    box.addChild(new Text(`${label} ${theme.fg("accent", printable(question))}`, 0, 0));
    box.addChild(new Spacer(1));
    box.addChild(
      answer
        ? new Markdown(printable(answer), 0, 0, getMarkdownTheme())
        : new Text(theme.fg("warning", printable(problem)), 0, 0),
    );
  }
  return box;
}
