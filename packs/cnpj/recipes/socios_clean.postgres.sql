-- PostgreSQL's indexes for socios_clean.sql.

alter table socios_clean add primary key (socio_id);
create index socios_clean_cnpj_basico_ix on socios_clean (cnpj_basico);
