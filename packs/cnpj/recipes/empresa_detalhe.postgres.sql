-- PostgreSQL's indexes for empresa_detalhe.sql.

create index empresa_detalhe_cnpj_ix on empresa_detalhe (cnpj);
create index empresa_detalhe_cnpj_basico_ix on empresa_detalhe (cnpj_basico);
create index empresa_detalhe_uf_ix on empresa_detalhe (uf);
create index empresa_detalhe_municipio_ix on empresa_detalhe (municipio);
create index empresa_detalhe_situacao_cadastral_ix on empresa_detalhe (situacao_cadastral);
create index empresa_detalhe_cnae_fiscal_principal_ix on empresa_detalhe (cnae_fiscal_principal);
