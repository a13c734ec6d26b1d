-- Each establishment with its company, its Simples options and every code's description.
-- One row per establishment, even one whose company or codes the month lacks.
-- needs: reference_domains_enriched, reference_domain_labels

begin;

drop table if exists empresa_detalhe;
create table empresa_detalhe as
select
  e.cnpj_basico,
  e.cnpj_ordem,
  e.cnpj_dv,
  e.cnpj_basico || e.cnpj_ordem || e.cnpj_dv as cnpj,
  c.razao_social,
  c.natureza_juridica,
  natureza.descricao as natureza_juridica_descricao,
  c.qualificacao_responsavel,
  qualificacao.descricao as qualificacao_responsavel_descricao,
  c.capital_social,
  c.porte,
  porte.descricao as porte_descricao,
  c.ente_federativo_responsavel,
  e.nome_fantasia,
  e.identificador_matriz_filial,
  matriz_filial.descricao as identificador_matriz_filial_descricao,
  e.situacao_cadastral,
  situacao.descricao as situacao_cadastral_descricao,
  e.data_situacao_cadastral,
  e.motivo_situacao_cadastral,
  motivo.descricao as motivo_situacao_cadastral_descricao,
  e.nome_cidade_exterior,
  e.pais,
  pais.descricao as pais_descricao,
  e.data_inicio_atividade,
  e.cnae_fiscal_principal,
  cnae.descricao as cnae_fiscal_principal_descricao,
  e.cnae_fiscal_secundaria,
  e.tipo_logradouro,
  e.logradouro,
  e.numero,
  e.complemento,
  e.bairro,
  e.cep,
  e.uf,
  e.municipio,
  municipio.descricao as municipio_nome,
  e.ddd_1,
  e.telefone_1,
  e.ddd_2,
  e.telefone_2,
  e.ddd_fax,
  e.fax,
  e.correio_eletronico,
  e.situacao_especial,
  e.data_situacao_especial,
  s.opcao_pelo_simples,
  s.data_opcao_pelo_simples,
  s.data_exclusao_do_simples,
  s.opcao_pelo_mei,
  s.data_opcao_pelo_mei,
  s.data_exclusao_do_mei
from estabelecimentos as e
left join empresas as c on c.cnpj_basico = e.cnpj_basico
left join dados_simples as s on s.cnpj_basico = e.cnpj_basico
left join naturezas_juridicas as natureza on natureza.codigo = c.natureza_juridica
left join qualificacoes_socios_enriched as qualificacao on qualificacao.codigo = c.qualificacao_responsavel
left join portes_empresa as porte on porte.codigo = c.porte
left join indicadores_matriz_filial as matriz_filial on matriz_filial.codigo = e.identificador_matriz_filial
left join situacoes_cadastrais as situacao on situacao.codigo = e.situacao_cadastral
left join motivos_enriched as motivo on motivo.codigo = e.motivo_situacao_cadastral
left join paises_enriched as pais on pais.codigo = e.pais
left join cnaes as cnae on cnae.codigo = e.cnae_fiscal_principal
left join municipios as municipio on municipio.codigo = e.municipio;

commit;
