import type { Contract, ContractPath } from "../contract/model.js";
import { canCatch, columnsReadBy, GOOD_ROWS, rowRules } from "../contract/row-rules.js";
import type { Executor } from "../database/executor.js";
import { UsageError } from "../errors.js";
import { QueryError } from "../runtime/engine.js";
import { sqlType } from "../sql/column-type.js";
import { authoredSql, id, type Sql, sql } from "../sql/sql.js";
import type { RuleContext } from "./rules/context.js";
import { keepOrder } from "./rules/duplicates.js";

/** Has the engine check the contract's own SQL and patterns on no rows, so that a mistake is reported at its line. */
export async function dryRunContract(contract: Contract, { engine, dialect }: Executor): Promise<void> {
  const nulls = contract.columns.map(({ name, type }) => sql`cast(null as ${sqlType(type)}) as ${id(name)}`);
  const table = sql`select 0 as dq_file, 0 as dq_n, ${nulls}`;
  const order = keepOrder(contract);
  const expressions: { path: ContractPath; expression: Sql; from?: Sql }[] = [
    ...rowRules(contract, { withNul: new Set(), withErrors: new Set() }, dialect).flatMap(
      (rule) => rule.authored ?? [],
    ),
    ...contract.rules.flatMap(({ aggregate }, index) =>
      aggregate
        ? {
            path: ["rules", index, "aggregate"],
            expression: sql`${authoredSql(aggregate)} as holds, count(*)`,
          }
        : [],
    ),
    ...contract.columns.flatMap(({ name, pad }) =>
      pad?.when ? { path: ["columns", name, "pad"], expression: dialect.matches(sql`''`, pad.when) } : [],
    ),
    ...(contract.delete_when
      ? [{ path: ["delete_when"], expression: authoredSql(contract.delete_when) }]
      : []),
    ...contract.columns.flatMap(({ name, parse }) => {
      if (parse === undefined) return [];
      const parsed = dialect.withName(sql`cast(null as varchar)`, id(name), authoredSql(parse));
      return {
        path: ["columns", name, "parse"],
        expression: sql`(${parsed} is null)`,
        from: sql`select 0 as dq_n`,
      };
    }),
    ...contract.columns.flatMap(({ name, derive }) => {
      if (derive === undefined) return [];
      const others = nulls.filter((_, position) => contract.columns[position]?.name !== name);
      const from = sql`select '' as dq_source, cast(0 as bigint) as dq_line, ${others}`;
      return { path: ["columns", name, "derive"], expression: sql`(${authoredSql(derive)} is null)`, from };
    }),
    ...(order && typeof contract.keep === "object"
      ? [{ path: ["keep"], expression: sql`row_number() over (order by ${order}) = 1` }]
      : []),
  ];
  const problems: string[] = [];
  for (const { path, expression, from = table } of expressions) {
    try {
      const { columns } = await engine.query(
        sql`with ${GOOD_ROWS} as (${from}) select ${expression} from ${GOOD_ROWS} where false`,
      );
      if (columns[0]?.kind !== "boolean")
        problems.push(`${contract.locate(path)}: the SQL must be a condition, true or false.`);
    } catch (error) {
      if (!(error instanceof QueryError)) throw error;
      problems.push(
        `${contract.locate(path)}: ${path.at(-1)} cannot run: ${error.message.split("\n\n")[0]?.replaceAll("\n", " ")}`,
      );
    }
  }
  if (problems.length > 0) throw new UsageError(problems.join("\n"));
}

/** For `.catch`: throws a failed query's error again, naming the damaged file or the contract's SQL that caused it. */
export function explainFailure({
  contract,
  checkFiles,
}: Pick<RuleContext, "contract" | "checkFiles">): (error: unknown) => Promise<never> {
  return async (error) => {
    if (error instanceof QueryError) await checkFiles?.();
    throw blameAuthoredSql(error, contract);
  };
}

/** Reports an error that a value raised in the contract's own SQL at that SQL's line, without a sensitive value. */
function blameAuthoredSql(error: unknown, contract: Contract): unknown {
  if (!(error instanceof QueryError && error.kind === "data")) return error;
  const { columns, rules, keep } = contract;
  const suspects: [path: ContractPath, text: string][] = [];
  for (const { name, sql } of columns) {
    if (sql && !canCatch(sql.value)) suspects.push([["columns", name, "sql"], sql.value]);
  }
  for (const [index, { aggregate, sql }] of rules.entries()) {
    if (aggregate) suspects.push([["rules", index], aggregate]);
    else if (sql && !canCatch(sql)) suspects.push([["rules", index], sql]);
  }
  if (typeof keep === "object") suspects.push([["keep"], keep.order_by]);
  if (contract.delete_when) suspects.push([["delete_when"], contract.delete_when]);
  if (suspects.length === 0) return error;
  const isHidden = suspects.some(([, text]) =>
    columnsReadBy(text, contract).some((column) => column.sensitive),
  );
  const cause = isHidden ? "" : ` (${error.message.split("\n")[0]})`;
  return new UsageError(
    `${suspects.map(([path]) => contract.locate(path)).join(" or ")}: the SQL fails on a value of this batch${cause}. Guard it with try_cast or try.`,
  );
}
