-- PostgreSQL's indexes for cnae_secundaria_exploded.sql.

create index cnae_secundaria_exploded_cnpj_ix on cnae_secundaria_exploded (cnpj);
create index cnae_secundaria_exploded_cnae_codigo_ix on cnae_secundaria_exploded (cnae_codigo);
