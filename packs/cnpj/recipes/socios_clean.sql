-- Each partner's representative and age band, as delivered and with placeholders made NULL.
-- One row per partner. What counts as a placeholder is decided in socios_quality_flags.
-- needs: socios_identificados, socios_quality_flags

begin;

drop table if exists socios_clean;
create table socios_clean as
select
  s.socio_id,
  s.cnpj_basico,
  s.identificador_de_socio,
  s.cnpj_cpf_do_socio,
  s.representante_legal as representante_legal_raw,
  case when not f.representante_is_placeholder then s.representante_legal end
    as representante_legal_clean,
  s.nome_do_representante as nome_do_representante_raw,
  case when not f.representante_is_placeholder then s.nome_do_representante end
    as nome_do_representante_clean,
  s.qualificacao_do_representante_legal as qualificacao_do_representante_legal_raw,
  case when not f.representante_is_placeholder then s.qualificacao_do_representante_legal end
    as qualificacao_do_representante_legal_clean,
  s.faixa_etaria as faixa_etaria_raw,
  case when not f.faixa_etaria_nao_se_aplica then s.faixa_etaria end
    as faixa_etaria_clean,
  f.representante_is_placeholder,
  f.pais_lookup_missing,
  f.qualificacao_socio_lookup_missing,
  f.qualificacao_representante_lookup_missing,
  f.faixa_etaria_nao_se_aplica
from socios_identificados as s
left join socios_quality_flags as f on f.socio_id = s.socio_id;

commit;
