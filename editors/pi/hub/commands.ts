/** A slash command's table of spellings: reading what was typed, completing it, and the usage. */

import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { firstWord } from "../base/wording.ts";

/** What was typed for each placeholder. One that was left out is undefined. */
export type Values = Record<string, string | undefined>;

/** By placeholder. A list or a pattern is all that it takes; a function only suggests, and the server judges. */
export type Choices = Record<string, readonly string[] | RegExp | (() => Promise<string[]>)>;

/** One word of a spelling: a `keyword`, a `PLACEHOLDER`, an `[OPTIONAL]` one, or `THE_REST...` of the line. */
interface Word {
  name: string;
  isKeyword: boolean;
  isOptional: boolean;
  isRest: boolean;
}

/** The number of a todo, a fact or the like. */
export const ID = /^[1-9]\d{0,8}$/;

const HELP = /^\s*(help|--help|-h|\?)\s*$/i;

/** The ways to spell one command's arguments, such as "", "status", "set NAME" and "add ID [TEXT...]". */
export class Spellings {
  private readonly forms: Map<string, Word[]>;
  private readonly choices: Choices;

  constructor(spellings: string[], choices: Choices = {}) {
    this.forms = new Map(spellings.map((spelling) => [spelling, spelling.split(" ").filter(Boolean).map(wordOf)]));
    this.choices = choices;
  }

  /** The first spelling that fits. Free text takes no line that begins with a keyword, is one mistyped, or is `help`. */
  read(line: string): { spelling: string; values: Values } | undefined {
    const [word, rest] = firstWord(line.toLowerCase());
    const keywords = [...this.forms.values()].flatMap(([first]) => (first?.isKeyword ? [first.name] : []));
    const meansKeyword =
      HELP.test(line) || keywords.some((keyword) => keyword === word || (!rest && isSlipOf(word, keyword)));
    for (const [spelling, parts] of this.forms) {
      const values = this.fit(parts, line.trim());
      if (values && !(meansKeyword && parts[0]?.isRest)) return { spelling, values };
    }
    return undefined;
  }

  usage(command: string): string {
    const rows = [...this.forms.keys()].map((spelling) => `/${command} ${spelling.replaceAll("...", "")}`.trimEnd());
    const lists = Object.entries(this.choices).filter(([, choice]) => Array.isArray(choice)) as [string, string[]][];
    return [`Usage: ${rows.join("\n       ")}`, ...lists.map(([name, all]) => `${name}: ${all.join(", ")}`)].join("\n");
  }

  /** The words that can end `typed`. None once it is whole, since Enter would pick one instead of sending the line. */
  async complete(typed: string): Promise<AutocompleteItem[] | null> {
    const last = /\S*$/.exec(typed)![0];
    const before = typed.slice(0, typed.length - last.length);
    const at = before.split(/\s+/).filter(Boolean).length;
    const items = new Map<string, AutocompleteItem>();
    for (const [spelling, parts] of this.forms) {
      if (!parts[at] || !this.fit(parts.slice(0, at), before.trim())) continue;
      const description =
        spelling
          .split(" ")
          .slice(at + 1)
          .join(" ")
          .replaceAll("...", "") || undefined;
      for (const label of await this.wordsFor(parts[at])) {
        if (label.startsWith(last) && !items.has(label))
          items.set(label, { value: before + label, label, description });
      }
    }
    return items.size && !items.has(last) ? [...items.values()] : null;
  }

  private async wordsFor({ name, isKeyword }: Word): Promise<readonly string[]> {
    const choice = isKeyword ? [name] : this.choices[name];
    if (typeof choice === "function") return choice().catch(() => []);
    return choice instanceof RegExp ? [] : (choice ?? []);
  }

  private fit(parts: Word[], line: string): Values | undefined {
    const values: Values = {};
    for (const { name, isKeyword, isOptional, isRest } of parts) {
      let word: string | undefined;
      [word, line] = isRest ? [line, ""] : firstWord(line);
      if (!word && isOptional) continue;
      const choice = isKeyword ? [name] : this.choices[name];
      if (Array.isArray(choice)) word = choice.find((each: string) => each.toLowerCase() === word?.toLowerCase());
      if (!word || (choice instanceof RegExp && !choice.test(word))) return undefined;
      if (!isKeyword) values[name] = word;
    }
    return line ? undefined : values;
  }
}

function wordOf(word: string): Word {
  const name = word.replace(/[[\].]/g, "");
  return { name, isKeyword: /[a-z]/.test(name), isOptional: word.startsWith("["), isRest: word.includes("...") };
}

/** One letter is wrong, missing or extra, or two are swapped. */
export function isSlipOf(word: string, keyword: string): boolean {
  let same = 0;
  while (same < word.length && word[same] === keyword[same]) same++;
  const [a, b] = [word.slice(same), keyword.slice(same)];
  const swapped = a.charAt(1) + a.charAt(0) + a.slice(2);
  return a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1) || swapped === b;
}
