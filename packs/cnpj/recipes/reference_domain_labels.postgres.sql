-- PostgreSQL's indexes for reference_domain_labels.sql.

alter table portes_empresa add primary key (codigo);
alter table situacoes_cadastrais add primary key (codigo);
alter table indicadores_matriz_filial add primary key (codigo);
alter table identificadores_socio add primary key (codigo);
alter table faixas_etarias add primary key (codigo);
