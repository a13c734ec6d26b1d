import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { build, compile, ls, sql } from "../../src/index.js";
import { crivo } from "../support/cli.js";
import { folder } from "../support/files.js";
import { offline, onEachEngine, project, verdicts } from "./support.js";

const FILES = {
  "dbt_project.yml": "vars:\n  city: São Paulo\n",
  "seeds/dados básicos/regiões.csv": "city,at\nSão Paulo,2026-01-31T23:30:00-03:00\n",
  "macros/situação.sql": `{% macro situação() %}'não'{% endmacro %}
{% test é_igual(model, column_name, to) %}
select * from {{ model }} where {{ column_name }} <> '{{ to }}'
{% endtest %}`,
  "models/visão geral/notas.sql": "-- No template here.\nselect 'a\nb\ufffd' as note",
  "models/visão geral/ações.sql":
    "select city, {{ situação() }} as state, note, epoch(\"at\") as seconds\nfrom {{ ref('regiões') }}, {{ ref('notas') }}",
  "models/visão geral/ações.md": "{% docs descrição %}Uma\nnota{% enddocs %}",
  "models/visão geral/ações.yml": `models:
  - name: ações
    description: "{{ doc('descrição') }}"
    columns:
      - name: city
        data_tests: [é_igual: { to: "{{ var('city') }}" }]`,
};

function saved(change: (text: string, path: string) => [string, string]) {
  return Object.fromEntries(Object.entries(FILES).map(([path, text]) => change(text, path)));
}

test.each([
  ["as it is", FILES, {}],
  ["with CRLF", saved((text, path) => [path, text.replaceAll("\n", "\r\n")]), {}],
  ["with byte order marks", saved((text, path) => [path, path.includes("/") ? `\ufeff${text}` : text]), {}],
  ["with macOS's file names", saved((text, path) => [path.normalize("NFD"), text]), {}],
  ["in another locale and zone", FILES, { LC_ALL: "tr_TR.UTF-8", TZ: "Asia/Kathmandu" }],
])("a project gives the same result %s", async (_, files, env) => {
  const cwd = join(folder(), "meu projeto [ação]");
  renameSync(offline(files, { type: "duckdb", path: "meus dados/ação.duckdb" }), cwd);
  expect((await crivo(["build"], { cwd, env })).stdout).toContain("PASS=4 WARN=0 ERROR=0");
  const { stdout } = await crivo(["sql", "from dw.ações", "--on", "meus dados/ação.duckdb", "--json"], {
    cwd,
  });
  expect(JSON.parse(stdout)).toEqual([
    { city: "São Paulo", state: "não", note: "a\nb\ufffd", seconds: 1769913000 },
  ]);
  const { nodes } = JSON.parse(readFileSync(join(cwd, "target/manifest.json"), "utf8"));
  expect(nodes["model.shop.ações"].description).toBe("Uma\nnota");
});

test.each(["models/a.sql", "models/a.yml", "macros/a.sql", "selectors.yml"])(
  "%s in another encoding is refused",
  async (file) => {
    const reading = (content: Buffer) => ls({ projectDir: offline({ [file]: content }) });
    await expect(reading(Buffer.from("a: 1\nb: São", "latin1"))).rejects.toThrow(
      `${file}:2: the file is not UTF-8`,
    );
    await expect(reading(Buffer.from("\ufeffa: 1", "utf16le"))).rejects.toThrow(
      `${file}:1: the file is not UTF-8`,
    );
  },
);

test.each(["shop.v2.duckdb", "main.duckdb", "Temp.db", "warehouse"])(
  "the database may be the file %s",
  async (name) => {
    const path = join(folder(), name);
    const projectDir = offline(
      {
        "t.yml": "{ name: t, columns: { n: { type: integer } } }",
        "t.csv": "n\n1\n",
        "models/raw.yml":
          "sources: [{ name: raw, tables: [{ name: t, meta: { crivo: { contract: t.yml, inputs: t.csv } } }] }]",
        "models/a.sql": "select n from {{ source('raw', 't') }}",
      },
      { type: "duckdb", path },
    );
    expect(verdicts(await build({ projectDir }))).toEqual({ "raw.t": "success", a: "success" });
    expect(await sql("select n from dw.a", { on: path })).toEqual([{ n: 1 }]);
  },
);

test("a gated source whose inputs match no file is a warning", async () => {
  const projectDir = offline({
    "models/raw.yml":
      "sources: [{ name: raw, tables: [{ name: t, meta: { crivo: { contract: t.yml, inputs: dat/* } } }] }]",
  });
  const events = [];
  await build({ projectDir, onEvent: (event) => events.push(event) });
  expect(events).toContainEqual({
    kind: "warning",
    message:
      'No file matches dat/*, so the source raw.t is left as it is. If that is expected, add "optional: true" beside "inputs".',
  });
});

test.each([
  ["parsed", "not execute"],
  ["compiled", "execute"],
])("a signal is heard between templates that are %s", async (_, when) => {
  const noisy = `{% if ${when} %}{% do exceptions.warn('busy') %}{% endif %}select 1`;
  const models = Array.from({ length: 30 }, (_, index) => [`models/m${index}.sql`, noisy]);
  const controller = new AbortController();
  let rendered = 0;
  // Like Ctrl-C, this abort comes only once the process waits.
  const onEvent = ({ kind }) => kind === "warning" && ++rendered && setImmediate(() => controller.abort());
  const projectDir = offline(Object.fromEntries(models));
  await expect(compile({ projectDir, signal: controller.signal, onEvent })).rejects.toThrow("aborted");
  expect(rendered).toBeGreaterThan(0);
  expect(rendered).toBeLessThan(30);
});

onEachEngine((engine) => {
  test("a table whose name fills 63 bytes is rebuilt", async () => {
    const name = `${"я".repeat(31)}a`;
    const { projectDir } = await project(engine, {
      [`models/${name}.sql`]: "{{ config(materialized='table') }} select 1 as n",
    });
    await build({ projectDir });
    expect(verdicts(await build({ projectDir }))).toEqual({ [name]: "success" });
  });
});
