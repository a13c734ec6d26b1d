-- PostgreSQL's indexes for socios_identificados.sql.

alter table socios_identificados add primary key (socio_id);
create index socios_identificados_cnpj_basico_ix on socios_identificados (cnpj_basico);
