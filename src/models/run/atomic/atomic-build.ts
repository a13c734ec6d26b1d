import { splitScript } from "../../../sql/script.js";
import type { Settings } from "../../node.js";
import type { Outcome } from "../../result.js";
import type { AtomicRules } from "../connections.js";
import type { Context } from "../materializations/materialization.js";

/** Keeps a build's tables and views from readers until all of them are published together. */
export interface AtomicBuild extends AtomicRules {
  /** Whether an error has left no way to run more nodes. */
  readonly isBroken?: boolean;
  /** Settings for each table that is built, over its own. */
  readonly tableSettings?: Settings;

  /** Does the work on a node, with whatever must come before and after it. */
  runNode(context: Context, work: (context: Context) => Promise<Outcome>): Promise<Outcome>;
  /** The text, with the names that its relations will have once they are published. */
  withFinalNames?(text: string): string;

  publish(): Promise<void>;
  /** Gives up what was not published, and keeps the tests' stored failures. */
  end(): Promise<void>;
}

/** The text of each statement, without the comments before it. */
export function statementsIn(script: string): string[] {
  return splitScript(script, "A hook or macro").map(({ tokens }) =>
    tokens.map(({ lead, text }) => lead + text).join(""),
  );
}
