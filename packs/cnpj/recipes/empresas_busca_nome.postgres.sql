-- PostgreSQL's indexes for empresas_busca_nome.sql.

alter table empresas_busca_nome add primary key (cnpj_basico, cnpj_ordem, cnpj_dv);

-- For razao_social like 'PREFIX%', under any collation.
create index empresas_busca_nome_prefix_ix on empresas_busca_nome (razao_social text_pattern_ops);
create index empresas_busca_nome_uf_prefix_ix on empresas_busca_nome (uf, razao_social text_pattern_ops);

-- For pages in name order.
create index empresas_busca_nome_uf_ix on empresas_busca_nome (uf, razao_social);
create index empresas_busca_nome_uf_municipio_ix
  on empresas_busca_nome (uf, municipio_codigo, razao_social);
create index empresas_busca_nome_uf_cnae_ix
  on empresas_busca_nome (uf, cnae_fiscal_principal, razao_social);
