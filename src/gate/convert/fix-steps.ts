import type { Fix } from "../../contract/fixes.js";
import { anyOf, firstOf, id, type Sql, sql } from "../../sql/sql.js";

/** The conditions under which a cell holds a value, and not the file's text. */
export interface GivenValue {
  /** A correction from an earlier replay. */
  isCorrection?: Sql;
  /** An edit in this replay. */
  isEdit?: Sql;
  /** A table's cell that already has the column's type. */
  isConverted?: Sql;
}

/** One column's form fixes as SQL. Each step is a column of its own layer, and reads the step before it. */
export interface FixSteps {
  steps: { name: string; definition: Sql; isChanged: Sql }[];
  /** The text after the last step, or before the one that failed. */
  text: Sql;
  /** When a fix has written the text as a plain number or an ISO date, whatever the file's format. */
  isPlain: Sql[];
  isFailed: Sql[];
}

export function fixSteps(
  cell: Sql,
  fixes: readonly Fix[],
  position: number,
  given: GivenValue = {},
): FixSteps {
  const result: FixSteps = { steps: [], text: cell, isPlain: [], isFailed: [] };
  const failedTexts: [Sql, Sql][] = [];
  for (const [step, fix] of fixes.entries()) {
    if (!fix.apply) continue;
    const [before, after] = [result.text, id(`dq_fixed_${position}_${step}`)];
    const skips = [
      ...result.isPlain,
      ...result.isFailed,
      ...(fix.skips && given.isCorrection ? [given.isCorrection] : []),
      ...(fix.skips === "edits too" ? [given.isEdit ?? [], given.isConverted ?? []].flat() : []),
    ];
    const ifApplied = (then: Sql, otherwise: Sql): Sql =>
      firstOf(skips.length > 0 ? [[anyOf(skips), otherwise]] : [], then);
    const fails = fix.fails?.(before, after);
    const isChanged = sql`${before} is distinct from ${after}`;
    result.steps.push({
      name: fix.name,
      definition: sql`${ifApplied(fix.apply(before), before)} as ${after}`,
      isChanged: fails ? sql`(${isChanged} and ${after} is not null)` : isChanged,
    });
    if (fix.givesPlain) result.isPlain.push(ifApplied(fix.givesPlain(before), sql`false`));
    if (fails) {
      result.isFailed.push(fails);
      failedTexts.push([fails, sql`coalesce(${before}, '')`]);
    }
    result.text = after;
  }
  return { ...result, text: firstOf(failedTexts, result.text) };
}
