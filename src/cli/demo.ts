import type { Command } from "commander";
import { type CommonFlags, printLoad, withCommonFlags, withProgress } from "./common.js";

export function addDemo(program: Command): void {
  const command = program
    .command("demo")
    .description("generate dirty sample data and run the whole flow on it")
    .argument("[dir]", "where to work", "crivo-demo");
  withCommonFlags(command).action(async (dir: string, flags: CommonFlags) => {
    const { demo } = await import("../demo/demo.js");
    const result = await withProgress(flags, (options) => demo(dir, options));
    await printLoad(result, flags);
    if (result.ted.status === "error" || result.cnpj.status !== "published") process.exitCode = 1;
    if (flags.json) return;
    console.log(`\nThe contract is ${dir}/transactions.yml. To see why rows were quarantined:`);
    console.log(
      `  npx crivo sql "select dq_line, dq_error_log from quarantine.transactions limit 5" --on ${dir}`,
    );
    console.log(`To see it all, with five earlier runs, open ${result.report} in a browser.`);
    const { pass, total } = result.ted.counts;
    console.log(
      `\nThe dbt project ${dir}/ted went from raw files to tested tables: ${pass} of ${total} nodes passed. Try:`,
    );
    console.log(
      `  npx crivo sql "select plano_acao, valor_firmado, empenhado from siafi_dbt.ted_resumo_orcamentario" --on ${dir}/ted/sample.duckdb`,
    );
    console.log(`\nAn invented month of the company register went from its 37 zips into ${dir}/cnpj. Try:`);
    console.log(
      `  npx crivo sql "select uf, count(*) as n from estabelecimentos group by uf order by n desc limit 5" --on ${dir}/cnpj`,
    );
  });
}
