-- PostgreSQL's indexes for estabelecimentos_clean.sql.

alter table estabelecimentos_clean add primary key (cnpj_basico, cnpj_ordem, cnpj_dv);
create index estabelecimentos_clean_cnpj_ix on estabelecimentos_clean (cnpj);
