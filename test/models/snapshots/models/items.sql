{{ config(materialized='ephemeral') }}
-- Day 2 changes 1, empties 2's price and loses 3. Day 3 has a new column. Day 4 brings 3 back and loses 1.
select id, shop, price, cast(changed as timestamp) as changed
  -- On PostgreSQL, dbt fails to add a column other than text under hard_deletes: new_record.
  {% if var('day') > 2 %}, cast(id * 2 as {{ 'text' if target.type == 'postgres' else 'integer' }}) as extra{% endif %}
from (values
  (1, 1, 'n', 10, '2026-01-01'), (1, 2, 'n', 20, '2026-01-01'), (1, 3, 's', 30, '2026-01-01'),
  (2, 1, 'n', 11, '2026-01-02 08:30:00.25'), (2, 2, 'n', null, '2026-01-01'), (2, 4, 'é', 40, '2026-01-02'),
  (3, 1, 'n', 11, '2026-01-02 08:30:00.25'), (3, 2, 'n', null, '2025-12-31'), (3, 4, 'é', 41, '2026-01-03'),
  (4, 2, 'n', 21, '2026-01-04'), (4, 3, 's', 30, '2026-01-01'), (4, 4, 'é', 41, '2026-01-03')
) as days (day, id, shop, price, changed)
where day = {{ var('day') }}
