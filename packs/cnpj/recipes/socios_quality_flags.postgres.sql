-- PostgreSQL's indexes for socios_quality_flags.sql.

alter table socios_quality_flags add primary key (socio_id);
create index socios_quality_flags_cnpj_basico_ix on socios_quality_flags (cnpj_basico);
