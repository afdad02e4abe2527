/** Text for a person to read. */

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// C0, DEL, C1, and what reorders text for right-to-left scripts.
const CONTROLS = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g;

/** With controls spelled out, as the command line has them: a file's text must not reach the terminal as commands. */
function visible(text: string): string {
  return text.replace(CONTROLS, (control) => {
    const hex = control.charCodeAt(0).toString(16).toUpperCase();
    return control < "\x80" ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`;
  });
}

export function rowsOf(text: string): string[] {
  return text.split(/\r?\n/).map((row) => visible(row.replaceAll("\t", "   ")));
}

/** Safe for a terminal, with its line ends. */
export function printable(text: string): string {
  return rowsOf(text).join("\n");
}

export function oneLine(text: string): string {
  return rowsOf(text).join(" ");
}

/** The remarks that the server has added to a reply. */
export function notesIn(reply: string): string[] {
  return reply.split("\n").filter((row) => row.startsWith("[Note: "));
}

/** The text of a message or of a tool's result, without its images, thoughts and calls. */
export function textOf({ content }: { content: readonly { type: string; text?: string }[] }): string {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
}

/** A command's first word, and the rest as it was typed. */
export function firstWord(args: string): [string, string] {
  const [, word = "", rest = ""] = /^\s*(\S*)\s*(.*)$/s.exec(args) ?? [];
  return [word, rest];
}
