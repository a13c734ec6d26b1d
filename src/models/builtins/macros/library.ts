/** One body for all engines, or a body for each engine that differs from the default. */
type Bodies = string | { default: string; postgres?: string; duckdb?: string };

/** Macros by signature. A body is trimmed, so that it can be laid out freely. */
export function plain(macros: Record<string, string>): string {
  const source = ([signature, body]: [string, string]): string =>
    `{% macro ${signature} -%} ${body} {%- endmacro %}`;
  return Object.entries(macros).map(source).join("\n");
}

/** Macros that go through `adapter.dispatch`, so that a project can bring its own `postgres__name`. */
export function dispatched(macros: Record<string, Bodies>): string {
  const source = ([signature, bodies]: [string, Bodies]): string => {
    const [name, parameters] = signature.replace(/=(?:"[^"]*"|[^,]+?(?=,|\)$))/g, "").split("(");
    const variants = Object.entries(typeof bodies === "string" ? { default: bodies } : bodies);
    return plain({
      [signature]: `{{ return(adapter.dispatch('${name}', 'dbt')(${parameters}) }}`,
      ...Object.fromEntries(variants.map(([engine, body]) => [`${engine}__${signature}`, body])),
    });
  };
  return Object.entries(macros).map(source).join("\n");
}
