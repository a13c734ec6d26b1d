ted:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: "{{ var('duckdb_path', 'ted.duckdb') }}"
      schema: siafi_dbt
    sample:
      type: duckdb
      path: "{{ var('sample_path', 'sample.duckdb') }}"
      schema: siafi_dbt
    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', 'localhost') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER', 'postgres') }}"
      password: "{{ env_var('PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', env_var('PGUSER', 'postgres')) }}"
      schema: siafi_dbt
      threads: 4
