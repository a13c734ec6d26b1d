-- The query of "crivo cnpj search": establishments with their company and labels.
-- A filter that was not given is null. The name is a regular expression, the date is YYYYMMDD, and the rest are lists.

select
  e.cnpj_basico || e.cnpj_ordem || e.cnpj_dv as cnpj,
  c.razao_social,
  e.nome_fantasia,
  case cast(e.identificador_matriz_filial as varchar) when '1' then 'Matriz' when '2' then 'Filial' end as matriz_filial,
  e.situacao_cadastral,
  case e.situacao_cadastral
    when '01' then 'Nula'
    when '02' then 'Ativa'
    when '03' then 'Suspensa'
    when '04' then 'Inapta'
    when '05' then 'Ativa Não Regular'
    when '08' then 'Baixada'
  end as situacao_cadastral_descricao,
  e.data_situacao_cadastral,
  e.data_inicio_atividade,
  e.cnae_fiscal_principal,
  cnae.descricao as cnae_fiscal_principal_descricao,
  e.cnae_fiscal_secundaria,
  c.natureza_juridica,
  natureza.descricao as natureza_juridica_descricao,
  c.porte,
  case c.porte
    when '00' then 'NÃO INFORMADO'
    when '01' then 'Microempresa'
    when '03' then 'Empresa de Pequeno Porte'
    when '05' then 'Demais'
  end as porte_descricao,
  c.capital_social,
  e.tipo_logradouro,
  e.logradouro,
  e.numero,
  e.complemento,
  e.bairro,
  e.cep,
  e.municipio,
  cidade.descricao as municipio_nome,
  e.uf,
  e.ddd_1,
  e.telefone_1,
  e.correio_eletronico
from estabelecimentos as e
left join empresas as c on c.cnpj_basico = e.cnpj_basico and ($cnpj is null or c.cnpj_basico in ($cnpj_basico))
left join cnaes as cnae on cnae.codigo = e.cnae_fiscal_principal
left join naturezas_juridicas as natureza on natureza.codigo = c.natureza_juridica
left join municipios as cidade on cidade.codigo = e.municipio
where ($cnpj is null or e.cnpj_basico in ($cnpj_basico))
  and ($cnpj is null or e.cnpj_basico in ($cnpj) or e.cnpj_basico || e.cnpj_ordem || e.cnpj_dv in ($cnpj))
  and ($nome is null or c.razao_social ~ $nome or e.nome_fantasia ~ $nome)
  and ($uf is null or e.uf in ($uf))
  and ($municipio is null or e.municipio in ($municipio))
  and ($cnae is null or e.cnae_fiscal_principal in ($cnae))
  and ($situacao is null or e.situacao_cadastral in ($situacao))
  -- As text, since a folder may store its dates that way.
  and ($aberta_desde is null or replace(cast(e.data_inicio_atividade as varchar), '-', '') >= $aberta_desde)
order by e.cnpj_basico, e.cnpj_ordem, e.cnpj_dv
