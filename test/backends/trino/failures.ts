import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { killNode, startNode } from "../../../scripts/trino-cluster.js";
import { defineContract, load, type ProgressEvent, sql } from "../../../src/index.js";
import { start } from "../../support/cli.js";
import { file } from "../../support/files.js";
import { cluster, describeTrino, fresh, lake, landQuery, scratchLeft, trino } from "../../support/trino.js";

const columns = { id: { type: "integer", min: 3 } } as const;

const numbers = (count: number) => landQuery(`select id from unnest(sequence(1, ${count})) as t (id)`);

async function stateOf(name: string) {
  const [state] = await trino(`select (select count(*) from ${name}) as published,
    (select array_agg(id order by dq_id) from quarantine.${name}) as quarantined,
    (select count(*) from _crivo.history where table_name = '${name}') as runs,
    (select count(*) from _crivo.quarantine_history where table_name = '${name}') as archived`);
  return state;
}

async function until(query: string) {
  while ((await trino(query)).length === 0) await sleep(100);
}

describeTrino("an interrupted run on Trino", () => {
  test("Ctrl-C cancels the query in the cluster", async () => {
    const mark = fresh("endless");
    const many = "unnest(sequence(1, 10000))";
    const query = `select sum(a * b % c) as ${mark} from ${many} as x (a), ${many} as y (b), ${many} as z (c)`;
    const listed = `select state from system.runtime.queries where query like 'select sum%${mark}%'`;
    const { child, done } = start(["sql", query, "--on", lake]);
    await until(listed);
    child.kill("SIGINT");
    expect((await done).code).toBe(130);
    expect(await trino(listed)).toEqual([{ state: "FAILED" }]);
  });

  const name = fresh("numbers");
  const contract = { name, mode: "replace", columns } as const;

  test("a commit whose process was killed is finished once by the next run", async () => {
    await load(defineContract(contract), await numbers(100), { to: lake });
    const input = await numbers(200);
    const args = ["load", file("numbers.yml", JSON.stringify(contract)), input, "--to", lake];
    const { child, done } = start(args);
    await until(`select 1 from quarantine.${name} where dq_source = '${input}'`);
    child.kill("SIGKILL");
    expect((await done).code).toBe(null);

    const again = await start(args).done;
    expect(again.stderr).toContain("Finishing a commit that an earlier run left incomplete.");
    expect(await stateOf(name)).toEqual({ published: 198, quarantined: ["1", "2"], runs: 2, archived: 2 });
    expect(await scratchLeft()).toEqual([]);
  });

  test("a load whose worker is killed ends within a minute, and leaves one clean run when run again", async () => {
    const [input, before] = [await numbers(5000), await stateOf(name)];
    let killedAt = 0;
    const onProgress = (event: ProgressEvent) => {
      if (killedAt || event.kind !== "progress" || !event.task.startsWith("judging")) return;
      killNode(cluster, "worker");
      killedAt = Date.now();
    };
    try {
      const error = await load(defineContract(contract), input, { to: lake, onProgress }).then(
        () => undefined,
        (failure) => failure,
      );
      expect(Date.now() - killedAt).toBeLessThan(60_000);
      if (error) {
        expect(error.message).toMatch(/^Trino lost a node .* Run this again/);
        expect(await stateOf(name)).toEqual(before);
      }
      await load(defineContract(contract), input, { to: lake });
      expect(await stateOf(name)).toEqual({ published: 4998, quarantined: ["1", "2"], runs: 3, archived: 4 });
      expect(await sql(`select count(distinct id) as ids from ${name}`, { on: lake })).toEqual([
        { ids: 4998 },
      ]);
      expect(await scratchLeft()).toEqual([]);
    } finally {
      if (killedAt) startNode(cluster, "worker");
    }
  });
});
