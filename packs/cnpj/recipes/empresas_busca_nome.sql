-- Active head offices, laid out for search by name.
-- One row per establishment with status 02 and head-office flag 1, even one whose company the month lacks.

begin;

drop table if exists empresas_busca_nome;
create table empresas_busca_nome as
select
  e.cnpj_basico,
  e.cnpj_ordem,
  e.cnpj_dv,
  e.cnpj_basico || e.cnpj_ordem || e.cnpj_dv as cnpj,
  c.razao_social,
  e.nome_fantasia,
  e.uf,
  e.municipio as municipio_codigo,
  municipios.descricao as municipio_nome,
  e.situacao_cadastral,
  e.identificador_matriz_filial,
  e.cnae_fiscal_principal,
  cnaes.descricao as cnae_descricao,
  e.data_inicio_atividade
from estabelecimentos as e
left join empresas as c on c.cnpj_basico = e.cnpj_basico
left join municipios on municipios.codigo = e.municipio
left join cnaes on cnaes.codigo = e.cnae_fiscal_principal
where e.situacao_cadastral = '02' and e.identificador_matriz_filial = 1;

commit;
