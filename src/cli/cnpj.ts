import { type Command, Option } from "commander";
import type { CnpjLoadOptions } from "../cnpj/load.js";
import type { CnpjSearchOptions } from "../cnpj/search.js";
import type { MonthSummary, ShareOptions } from "../cnpj/share.js";
import { UsageError } from "../errors.js";
import {
  type CommonFlags,
  destinationFlag,
  jsonFlag,
  print,
  printLoad,
  repeatable,
  withProgress,
  withWorkspaceFlags,
} from "./common.js";
import { alertFlag, withReporters } from "./reporters.js";
import { outFlag, printQuery, type QueryFlags } from "./sql.js";

export function addCnpj(program: Command): void {
  const cnpj = program
    .command("cnpj")
    .description("load and search Receita Federal's monthly company register");

  const months = cnpj.command("months").description("list the months on Receita's share");
  withShareFlags(months)
    .addOption(jsonFlag())
    .action(async (flags: ShareOptions & CommonFlags) => {
      const { cnpjMonths } = await import("../cnpj/share.js");
      const found = await withProgress(withoutEmpty(flags), cnpjMonths);
      print(found, flags, () => found.map(monthLine).join("\n"));
    });

  const load = cnpj
    .command("load")
    .description("download a month and load it, all its tables in one commit")
    .addOption(destinationFlag("to"))
    .option("-m, --month <YYYY-MM>", "the month (default: the newest complete one)")
    .option("--from <dir>", "load the zips in this folder, without the network")
    .option("--tables <names...>", "load only these tables, such as empresas,socios")
    .option("--pack <dir>", 'use the contracts that "crivo init cnpj" copied there')
    .option("--keep-downloads", "leave the zips in the temporary folder")
    .option("--keep-previous", "keep the last month, for undo and the recipe mudancas; doubles the size")
    .option("--accept", "publish although a breaker objects")
    .option("-f, --force", "load again, and replace tables that crivo did not create")
    .addOption(alertFlag());
  withWorkspaceFlags(withShareFlags(load)).action(async (flags: CnpjLoadOptions & CommonFlags) => {
    const { cnpjLoad } = await import("../cnpj/load.js");
    const settings = {
      ...withoutEmpty(flags),
      to: flags.to ?? referenceDestination(process.env),
      typed: !/^(false|0|no)$/i.test(process.env.PARQUET_TYPED_OUTPUT ?? ""),
      tables: flags.tables?.flatMap((names) => names.split(",")).filter((name) => name.trim() !== ""),
    };
    const result = await withReporters(settings, cnpjLoad);
    if (result.month && !flags.json) console.log(`CNPJ ${result.month}\n`);
    await printLoad(result, flags);
  });

  addSearch(cnpj);
}

/** What fits a terminal. A file or a pipe gets every column. */
const SEARCH_COLUMNS = ["cnpj", "razao_social", "situacao_cadastral_descricao", "municipio_nome", "uf"];

function addSearch(cnpj: Command): void {
  const search = cnpj
    .command("search")
    .description("list the establishments that meet every filter, with their company")
    .addOption(destinationFlag("on"))
    .option("--cnpj <number>", "a whole CNPJ, or its first 8 characters for all of a company's", repeatable)
    .option("--nome <words>", "words of the legal or trade name, in their order")
    .option("--uf <state>", "a state, such as SP or Bahia", repeatable)
    .option("--municipio <town>", "a town's name, or Receita's code for it", repeatable)
    .option(
      "--cnae <activity>",
      "the main activity: a code, the start of one, or words of its description",
      repeatable,
    )
    .option("--situacao <status>", "ativa, baixada, inapta, suspensa or nula, or a code", repeatable)
    .option("--aberta-desde <date>", "opened on or after this day, such as 2026-01-31 or 31/01/2026")
    .option("--pack <dir>", 'use the search.sql that "crivo init cnpj" copied there')
    .addOption(outFlag());
  withWorkspaceFlags(search).action(async (flags: CnpjSearchOptions & Partial<QueryFlags>) => {
    const { searchQuery } = await import("../cnpj/search.js");
    const options = { ...flags, on: flags.on ?? "parquet" };
    const { text, params } = await withProgress(options, searchQuery);
    await printQuery(text, { ...options, params }, SEARCH_COLUMNS);
  });
}

function withShareFlags(command: Command): Command {
  const numeric = (flags: string, description: string, variable: string): Option =>
    new Option(flags, description).env(variable).argParser((text) => (text === "" ? "" : Number(text)));
  return command
    .addOption(new Option("--base-url <url>", "the WebDAV folder that holds the months").env("BASE_URL"))
    .addOption(new Option("--share-token <id>", "the public share's id").env("SHARE_TOKEN"))
    .option("--user-agent <text>", "how to introduce crivo to the server")
    .addOption(numeric("--streams <n>", "the most downloads at once (default: 4)", "DOWNLOAD_WORKERS"))
    .addOption(
      numeric("--attempts <n>", "fruitless attempts in a row to allow (default: 4)", "RETRY_ATTEMPTS"),
    )
    .addOption(numeric("--retry-delay <seconds>", "the first pause between them (default: 5)", "RETRY_DELAY"))
    .addOption(
      numeric("--stall-timeout <seconds>", "the silence that is a stall (default: 30)", "STALL_TIMEOUT"),
    );
}

/** Drops empty values: env files often set a variable to nothing. */
function withoutEmpty<Flags extends object>(flags: Flags): Flags {
  return Object.fromEntries(Object.entries(flags).filter(([, value]) => value !== "")) as Flags;
}

/** The destination named by the environment variables that caiopizzol/cnpj-data-pipeline uses. */
function referenceDestination({
  OUTPUT_FORMAT,
  DATABASE_URL,
  PARQUET_OUTPUT_DIR,
}: NodeJS.ProcessEnv): string {
  const format = OUTPUT_FORMAT?.toLowerCase() || "parquet";
  if (format === "postgres") {
    if (DATABASE_URL && /^postgres(ql)?:\/\//i.test(DATABASE_URL)) return DATABASE_URL;
    throw new UsageError(
      "OUTPUT_FORMAT=postgres needs a postgres:// URL in DATABASE_URL. Set it, or pass --to.",
    );
  }
  if (format !== "parquet")
    throw new UsageError(`OUTPUT_FORMAT is parquet or postgres; got "${OUTPUT_FORMAT}".`);
  // Many programs set DATABASE_URL, so on its own it is not permission to load into that database.
  if (DATABASE_URL && !OUTPUT_FORMAT)
    console.error("Writing Parquet. DATABASE_URL is used only with OUTPUT_FORMAT=postgres.");
  return PARQUET_OUTPUT_DIR || "parquet";
}

function monthLine({ month, complete, missing, sizeBytes }: MonthSummary): string {
  const missingZips = missing.length > 3 ? `${missing.length} zips` : missing.join(", ");
  return `${month}  ${(sizeBytes / 1e9).toFixed(2)} GB${complete ? "" : `  incomplete: lacks ${missingZips}`}`;
}
