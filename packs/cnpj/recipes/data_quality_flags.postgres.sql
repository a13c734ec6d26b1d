-- PostgreSQL's indexes for data_quality_flags.sql.

alter table data_quality_flags add primary key (cnpj_basico, cnpj_ordem, cnpj_dv);
create index data_quality_flags_cnpj_ix on data_quality_flags (cnpj);
