-- PostgreSQL's indexes for empresas_busca_nome_counts.sql.

create index empresas_busca_nome_counts_kind_ix on empresas_busca_nome_counts (kind, uf);
