import { randomUUID } from "node:crypto";
import { dropStatement, only, type RelationName } from "../../database/relation.js";
import { UsageError } from "../../errors.js";
import { objectMaker, type Result, type Row, type Value } from "../../runtime/engine.js";
import { id, raw, sql } from "../../sql/sql.js";
import { plural } from "../../text.js";
import { listOf, type Node, settingsOf } from "../node.js";
import type { Outcome } from "../result.js";
import { withCtes } from "./compile.js";
import type { Session } from "./connections.js";
import { type FixtureColumn, fixtureQuery, namedColumns, readFixture } from "./fixtures.js";
import { bracketed } from "./materializations/materialization.js";
import type { RunInfo } from "./run-context.js";
import { UnitTestContext } from "./unit-test-context.js";

const MAX_SHOWN_ROWS = 20;

/** Runs a model's SQL on the rows that the test gives, and compares the result with the expected rows in any order. */
export async function runUnitTest(test: Node, session: Session, run: RunInfo): Promise<Outcome> {
  const { project } = run;
  const model = project.graph.parentsOf(test)[0] as Node;
  if (model.language !== "sql") throw new UsageError(`${model.name} is not in SQL, so it has no unit tests.`);
  const { given, expect, overrides } = settingsOf(test.fields);
  const context = new UnitTestContext(run, model, session, settingsOf(overrides));
  const ctes: string[] = [];
  for (const entry of listOf(given).map(settingsOf)) {
    const { input, cte, relation } = await context.addInput(String(entry.input));
    const fixture = readFixture(entry, test, project, input);
    const columns = typeof fixture === "string" ? [] : await columnsOf(session.nameOf(relation), session);
    if (typeof fixture !== "string" && columns.length === 0) {
      throw new UsageError(
        `${entry.input} has no table or view to take the columns' types from. Build it first (--empty will do), or give its rows with "format: sql".`,
      );
    }
    ctes.push(` ${cte} as ${bracketed(fixtureQuery(fixture, columns, String(entry.input))).text}`);
  }
  const code = await context.renderCode();
  const actual = ctes.length > 0 ? withCtes(code, ctes) : code;
  run.artifacts.saveCompiled(test, actual);

  const expected = readFixture(settingsOf(expect), test, project);
  const columns = namedColumns(expected, await outputColumns(actual, model, session, run), "expect");
  const names = columns.map(({ name }) => id(name));
  const { engine } = await session.database();
  // In one query, both sides get the same types.
  const result = await engine.query(
    sql`select 1 as dq_side, ${names} from ${bracketed(actual)} dq_actual
      union all select -1, ${names} from ${bracketed(fixtureQuery(expected, columns, "expect"))} dq_expected`,
  );
  return verdictOn(result);
}

async function columnsOf(table: RelationName, session: Session): Promise<FixtureColumn[]> {
  return (await session.database()).columns(only(table));
}

async function outputColumns(
  query: string,
  model: Node,
  session: Session,
  run: RunInfo,
): Promise<FixtureColumn[]> {
  const beside = {
    ...session.nameOf(run.project.environment.relationOf(model)),
    name: `unit_${randomUUID().slice(0, 8)}`,
  };
  return session.transaction(async (database) => {
    const table = await database.stageTemporary(
      beside,
      raw(`(select * from ${bracketed(query).text} dq_actual limit 0)`),
    );
    const columns = await database.columns(only(table));
    await database.engine.query(dropStatement(database.nameOf(table), "table"));
    return columns;
  });
}

/** Each row's first cell is 1 if the model gave it, and -1 if the test expects it. */
function verdictOn({ columns: [, ...columns], rows }: Result): Outcome {
  const balances = new Map<string, { cells: Value[]; surplus: number }>();
  for (const [side, ...cells] of rows) {
    // PostgreSQL keeps each number's own scale, and 1.50 equals 1.5.
    const key = JSON.stringify(
      cells.map((cell, index) =>
        columns[index]?.kind === "decimal" ? String(cell).replace(/(\.\d*[1-9])0+$|\.0+$/, "$1") : cell,
      ),
    );
    balances.set(key, { cells, surplus: (balances.get(key)?.surplus ?? 0) + Number(side) });
  }
  const rowOf = objectMaker([{ name: "difference", kind: "other" }, ...columns]);
  const differing = (label: string, side: number): Row[] =>
    [...balances.values()].flatMap(({ cells, surplus }) =>
      Array.from({ length: Math.max(0, surplus * side) }, () => rowOf([label, ...cells])),
    );
  const [missing, unexpected] = [differing("missing", -1), differing("unexpected", 1)];
  if (missing.length + unexpected.length === 0) return { status: "pass", failures: 0, message: null };
  return {
    status: "fail",
    failures: 1,
    message: `actual differs from expected: ${plural(missing.length, "row")} missing, ${unexpected.length} unexpected`,
    sample: [missing, unexpected].flatMap((each) => each.slice(0, MAX_SHOWN_ROWS / 2)),
  };
}
