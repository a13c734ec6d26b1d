import { plain } from "./library.js";

const BODIES: Record<string, string> = {
  "type_string()": "varchar",
  "type_timestamp()": "timestamp(6)",
  "type_float()": "double",
  "type_numeric()": "decimal(28,6)",
  "safe_cast(field, type)": "try_cast({{ field }} as {{ type }})",
  "hash(field)": "lower(to_hex(md5(to_utf8(cast({{ field }} as varchar)))))",
  "right(string_text, length_expression)":
    "substr({{ string_text }}, greatest(1, length({{ string_text }}) - ({{ length_expression }}) + 1))",
  "split_part(string_text, delimiter_text, part_number)":
    "element_at(split({{ string_text }}, {{ delimiter_text }}), {{ part_number }})",
  "array_construct(inputs=[], data_type='integer')":
    "{% if inputs %}array[{{ inputs | join(', ') }}]{% else %}cast(array[] as array({{ data_type }})){% endif %}",
  "array_append(array, new_element)": "({{ array }} || {{ new_element }})",
  "array_concat(array_1, array_2)": "concat({{ array_1 }}, {{ array_2 }})",
  "listagg(measure, delimiter_text=\"','\", order_by_clause=none, limit_num=none)": `
    {%- set items = 'array_agg(' ~ measure ~ ' ' ~ (order_by_clause or '') ~ ')' -%}
    array_join({{ 'slice(' ~ items ~ ', 1, ' ~ limit_num ~ ')' if limit_num else items }}, {{ delimiter_text }})`,
  // One sequence holds at most 10,000 numbers.
  "generate_series(upper_bound)": `
    select high * 10000 + low as generated_number
    from unnest(sequence(0, {{ upper_bound }} / 10000)) as highs (high), unnest(sequence(1, 10000)) as lows (low)
    where high * 10000 + low <= {{ upper_bound }}`,

  "current_timestamp_backcompat()": "localtimestamp",
  "current_timestamp_in_utc_backcompat()": "cast(current_timestamp at time zone 'UTC' as timestamp)",
  "dateadd(datepart, interval, from_date_or_timestamp)":
    "date_add('{{ datepart }}', {{ interval }}, {{ from_date_or_timestamp }})",
  "last_day(date, datepart)":
    "date_add('day', -1, date_add('{{ datepart }}', 1, cast({{ dbt.date_trunc(datepart, date) }} as date)))",
  // Trino counts whole units, and its weeks begin on Monday.
  "datediff(first_date, second_date, datepart)": `
    date_diff('{{ datepart }}'
    {%- for moment in [first_date, second_date] -%}
      , date_trunc('{{ datepart }}', cast({{ moment }} as timestamp(6)){{ " + interval '1' day" if datepart == 'week' }})
    {%- endfor %})`,

  "_type_in_catalog(table, column, type)": `
    select actual_type,
      {% if type in ('decimal', 'timestamp', 'varchar') %}regexp_replace(actual_type, '[(].*?[)]') = '{{ type }}'
      {%- else %}actual_type = typeof(cast(null as {{ type }})){% endif %} as matches
    from (select typeof((select {{ adapter.quote(column) }} from {{ table }} where false)) as actual_type)`,
};

/** The cross-database macros whose defaults Trino cannot run. */
export const TRINO_MACROS = plain(
  Object.fromEntries(Object.entries(BODIES).map(([signature, body]) => [`trino__${signature}`, body])),
);
