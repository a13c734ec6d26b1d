-- What is doubtful in each establishment: its CEP, its codes and its company's capital.
-- One row per establishment. No flag is NULL: an absent value is not a missing code.
-- needs: reference_domains_enriched

begin;

drop table if exists data_quality_flags;
create table data_quality_flags as
select
  e.cnpj_basico,
  e.cnpj_ordem,
  e.cnpj_dv,
  e.cnpj_basico || e.cnpj_ordem || e.cnpj_dv as cnpj,
  case
    when e.cep is null then 'missing'
    when e.cep = '00000000' then 'zero_sentinel'
    when e.cep ~ '^[0-9]{8}$' then 'valid_shape'
    else 'malformed'
  end as cep_status,
  coalesce(e.uf = 'EX', false) as is_exterior,
  e.pais is not null and paises.codigo is null as pais_lookup_missing,
  e.motivo_situacao_cadastral is not null and motivos.codigo is null as motivo_lookup_missing,
  e.pais is not null and paises_enriched.codigo is null as pais_enriched_lookup_missing,
  e.motivo_situacao_cadastral is not null and motivos_enriched.codigo is null as motivo_enriched_lookup_missing,
  sentinel.cnpj_basico is not null as capital_social_is_suspicious_sentinel
from estabelecimentos as e
left join empresas as sentinel on sentinel.cnpj_basico = e.cnpj_basico and sentinel.capital_social = 999999999999
left join paises on paises.codigo = e.pais
left join paises_enriched on paises_enriched.codigo = e.pais
left join motivos on motivos.codigo = e.motivo_situacao_cadastral
left join motivos_enriched on motivos_enriched.codigo = e.motivo_situacao_cadastral;

commit;
