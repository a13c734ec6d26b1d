/** The page's status colours, as class names. */
export type Tone = "good" | "warn" | "bad" | "idle";

/** Something that needs a person. The first screen lists it, and its section explains it. */
export interface Problem {
  tone: "bad" | "warn";
  /** The table, model or source. */
  subject: string;
  /** A word or two, such as "refused". */
  status: string;
  /** One sentence or more for each cause. */
  causes: string[];
  next: string;
  /** The commands that `next` speaks of. */
  commands?: string[];
  /** The id of the element that explains it. */
  anchor: string;
}

export function worstFirst<T extends Pick<Problem, "tone">>(problems: readonly T[]): T[] {
  return problems.toSorted((a, b) => Number(b.tone === "bad") - Number(a.tone === "bad"));
}

/** A name as one word of a command, so that it can be pasted into a shell. */
export function shellWord(name: string): string {
  return /^[\w@%+=:,./-]+$/.test(name) ? name : `'${name.replaceAll("'", `'\\''`)}'`;
}
