import { dispatched } from "./library.js";

/** SQL for types, text, arrays and aggregates that packages write once for every engine. */
export const CROSS_DATABASE_MACROS = dispatched({
  "type_string()": "TEXT",
  "type_timestamp()": "timestamp",
  "type_float()": "float",
  "type_numeric()": "numeric(28,6)",
  "type_bigint()": "bigint",
  "type_int()": "integer",
  "type_boolean()": "boolean",
  "cast(field, type)": "cast({{ field }} as {{ type }})",
  "safe_cast(field, type)": "cast({{ field }} as {{ type }})",
  "cast_bool_to_text(field)": "cast({{ field }} as {{ dbt.type_string() }})",
  "equals(expr1, expr2)": "({{ expr1 }} = {{ expr2 }})",
  "except()": "except",
  "intersect()": "intersect",

  "string_literal(value)": "'{{ value }}'",
  "escape_single_quotes(expression)": `{{ expression | replace("'", "''") }}`,
  "concat(fields)": "{{ fields | join(' || ') }}",
  "hash(field)": "md5(cast({{ field }} as {{ dbt.type_string() }}))",
  "length(expression)": "length({{ expression }})",
  "position(substring_text, string_text)": "position({{ substring_text }} in {{ string_text }})",
  "replace(field, old_chars, new_chars)": "replace({{ field }}, {{ old_chars }}, {{ new_chars }})",
  "right(string_text, length_expression)": "right({{ string_text }}, {{ length_expression }})",
  "split_part(string_text, delimiter_text, part_number)": {
    default: "split_part({{ string_text }}, {{ delimiter_text }}, {{ part_number }})",
    duckdb: "string_split({{ string_text }}, {{ delimiter_text }})[{{ part_number }}]",
  },

  "array_construct(inputs=[], data_type='integer')":
    "array[{{ inputs | join(', ') }}]{% if not inputs %}::{{ data_type }}[]{% endif %}",
  "array_append(array, new_element)": "array_append({{ array }}, {{ new_element }})",
  "array_concat(array_1, array_2)": "array_cat({{ array_1 }}, {{ array_2 }})",

  "any_value(expression)": { default: "min({{ expression }})", duckdb: "arbitrary({{ expression }})" },
  "bool_or(expression)": "bool_or({{ expression }})",
  "listagg(measure, delimiter_text=\"','\", order_by_clause=none, limit_num=none)": `
    {%- set ordering = order_by_clause or '' -%}
    {%- if limit_num -%}
      array_to_string((array_agg({{ measure }} {{ ordering }}))[1:{{ limit_num }}], {{ delimiter_text }})
    {%- else -%}
      string_agg({{ measure }}, {{ delimiter_text }} {{ ordering }})
    {%- endif -%}`,

  "generate_series(upper_bound)":
    "select generated_number from generate_series(1, {{ upper_bound }}) as series (generated_number)",
  "get_powers_of_two(upper_bound)": `
    {% if upper_bound <= 0 %}{{ exceptions.raise_compiler_error('The upper bound must be above zero.') }}{% endif %}
    {% for power in range(1, 100) if upper_bound <= 2 ** power %}{{ return(power) }}{% endfor %}`,
});
