import { randomBytes } from "node:crypto";
import { build, defineContract, load, recipe } from "../../../src/index.js";
import { messageOf, offline } from "../../models/support.js";
import { recipeFiles } from "../../recipes/support.js";
import { psql } from "../../support/destinations.js";
import { file } from "../../support/files.js";

export const columns = { id: { type: "integer" }, v: { type: "text" } } as const;
export const csv = (rows) => `id,v\n${rows.split(" ").join("\n")}\n`;
export const select = (rows) =>
  `select * from (values ${rows.replace(/(\d+),(\w+)/g, "($1, '$2')").replaceAll(") (", "), (")}) as given (id, v)`;

/** Each writer's `write("1,a 2,b")` replaces the rows of `t (id, v)` in the database `to`, and throws if the run fails. */
function loader(to, mode) {
  const contract = defineContract({ name: "t", mode, columns, breaker: { max_shrink: "100%" } });
  const batch = mode === "append" ? "b" : undefined;
  return (rows, options = {}) => load(contract, file("t.csv", csv(rows)), { to, batch, ...options });
}

export function builder(to, path, text, config = "") {
  const { hostname: host, port, username: user, pathname } = new URL(to);
  const output = {
    type: "postgres",
    host,
    port,
    user,
    password: "",
    dbname: pathname.slice(1),
    schema: "public",
  };
  return async (rows, options = {}) => {
    const result = await build({ projectDir: offline({ [path]: config + text(rows) }, output), ...options });
    if (result.status !== "success") throw new Error(messageOf(result, "t"));
  };
}

export const WRITERS = {
  load: (to) => loader(to, "replace"),
  batch: (to) => loader(to, "append"),
  seed: (to) => builder(to, "seeds/t.csv", csv),
  model: (to) => builder(to, "models/t.sql", select, "{{ config(materialized='table') }}"),
  recipe:
    (on) =>
    (rows, options = {}) =>
      recipe(recipeFiles({ t: `create table t as ${select(rows)}` })("t"), { on, ...options }),
};

export const rowsOf = async (to, from, setUp = "") =>
  (await psql(to, `${setUp} select id || ',' || v as row from ${from} order by 1`))
    .map(({ row }) => row)
    .join(" ");
export const newRole = () => `reader_${randomBytes(4).toString("hex")}`;
