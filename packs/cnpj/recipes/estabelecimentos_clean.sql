-- Each establishment's CEP and capital, as delivered and with fillers made NULL.
-- One row per establishment. What counts as a filler is decided in data_quality_flags.
-- needs: data_quality_flags

begin;

drop table if exists estabelecimentos_clean;
create table estabelecimentos_clean as
select
  e.cnpj_basico,
  e.cnpj_ordem,
  e.cnpj_dv,
  e.cnpj_basico || e.cnpj_ordem || e.cnpj_dv as cnpj,
  e.cep as cep_raw,
  case when f.cep_status = 'valid_shape' then e.cep end as cep_clean,
  c.capital_social as capital_social_raw,
  case when not f.capital_social_is_suspicious_sentinel then c.capital_social end as capital_social_clean,
  f.cep_status,
  f.capital_social_is_suspicious_sentinel,
  f.pais_lookup_missing,
  f.motivo_lookup_missing,
  f.is_exterior
from estabelecimentos as e
left join data_quality_flags as f
  on f.cnpj_basico = e.cnpj_basico and f.cnpj_ordem = e.cnpj_ordem and f.cnpj_dv = e.cnpj_dv
left join empresas as c on c.cnpj_basico = e.cnpj_basico;

commit;
