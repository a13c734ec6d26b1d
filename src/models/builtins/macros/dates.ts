import { dispatched, plain } from "./library.js";

/** `datediff` counts the boundaries crossed, as Snowflake does, with weeks that begin on Sunday. */
export const DATE_MACROS = [
  dispatched({
    "current_timestamp()": "now()",
    "current_timestamp_backcompat()": "current_timestamp::timestamp",
    "current_timestamp_in_utc_backcompat()": {
      default: "current_timestamp::timestamp",
      postgres: "(current_timestamp at time zone 'utc')::timestamp",
    },
    "date(year, month, day)": "date '{{ modules.datetime.date(year, month, day) }}'",
    "date_trunc(datepart, date)": "date_trunc('{{ datepart }}', {{ date }})",
    "dateadd(datepart, interval, from_date_or_timestamp)": {
      default: "{{ from_date_or_timestamp }} + ({{ dbt._one(datepart) }} * ({{ interval }}))",
      duckdb: "({{ from_date_or_timestamp }} + {{ dbt._one(datepart) }} * cast({{ interval }} as bigint))",
    },
    "last_day(date, datepart)":
      "cast({{ dbt.date_trunc(datepart, date) }} + {{ dbt._one(datepart) }} - interval '1 day' as date)",
    "datediff(first_date, second_date, datepart)": {
      default: `
        {%- set a, b = '(' ~ first_date ~ ')', '(' ~ second_date ~ ')' -%}
        {%- set per_year = {'year': 1, 'quarter': 4, 'month': 12}.get(datepart) -%}
        {%- set per_hour = {
          'hour': 1, 'minute': 60, 'second': 3600, 'millisecond': 3600000, 'microsecond': 3600000000
        }.get(datepart) -%}
        {%- if datepart == 'day' -%}
          ({{ b }}::date - {{ a }}::date)
        {%- elif datepart == 'week' -%}
          (({{ b }}::date - {{ a }}::date) / 7 + {{ dbt._part_week(a, b) }})
        {%- elif per_year -%}
          ((date_part('year', {{ b }}::date) - date_part('year', {{ a }}::date))
          {%- if per_year > 1 %} * {{ per_year }}
            + date_part('{{ datepart }}', {{ b }}::date) - date_part('{{ datepart }}', {{ a }}::date)
          {%- endif %})
        {%- elif per_hour -%}
          round(date_part('epoch',
            date_trunc('{{ datepart }}', {{ b }}::timestamp) - date_trunc('{{ datepart }}', {{ a }}::timestamp)
          ) / 3600 * {{ per_hour }})
        {%- else -%}
          {{ exceptions.raise_compiler_error('datediff does not know the date part ' ~ datepart ~ '.') }}
        {%- endif -%}`,
      duckdb: `
        {%- set a, b = '(' ~ first_date ~ ')', '(' ~ second_date ~ ')' -%}
        {%- if datepart == 'week' -%}
          (({{ b }}::date - {{ a }}::date) // 7 + {{ dbt._part_week(a, b) }})
        {%- else -%}
          date_diff('{{ datepart }}', {{ a }}::timestamp, {{ b }}::timestamp)
        {%- endif -%}`,
    },
    "get_intervals_between(start_date, end_date, datepart)": `
      {% if not execute %}{{ return(1) }}{% endif %}
      {{ return(run_query('select ' ~ dbt.datediff(start_date, end_date, datepart))[0][0]) }}`,
    "date_spine(datepart, start_date, end_date)": `
      select date_{{ datepart }}
      from (
        select {{ dbt.dateadd(datepart, 'generated_number - 1', start_date) }} as date_{{ datepart }}
        from ({{ dbt.generate_series(dbt.get_intervals_between(start_date, end_date, datepart) | int) }}) as numbers
      ) as spine
      where date_{{ datepart }} <= {{ end_date }}`,
  }),
  plain({
    "_one(datepart)": "interval '{{ '3 months' if datepart | lower == 'quarter' else '1 ' ~ datepart }}'",
    "_part_week(a, b)": `
      (date_part('dow', {{ a }}::timestamp) > date_part('dow', {{ b }}::timestamp))::int - ({{ a }} > {{ b }})::int`,
    "py_current_timestring()": "{{ modules.datetime.datetime.now().strftime('%Y%m%d%H%M%S%f') }}",
  }),
].join("\n");
