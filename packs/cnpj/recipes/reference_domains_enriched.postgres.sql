-- PostgreSQL's indexes for reference_domains_enriched.sql.

alter table motivos_enriched add primary key (codigo);
alter table paises_enriched add primary key (codigo);
alter table qualificacoes_socios_enriched add primary key (codigo);
