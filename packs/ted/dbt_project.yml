name: ted
version: "1.0.0"
config-version: 2
profile: ted

models:
  ted:
    +materialized: table
    +pre-hook: "{{ prefer_hash_joins() }}"
