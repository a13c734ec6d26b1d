-- PostgreSQL's indexes for socios_detalhe.sql.

alter table socios_detalhe add primary key (socio_id);
create index socios_detalhe_cnpj_basico_ix on socios_detalhe (cnpj_basico);
