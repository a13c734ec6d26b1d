-- What is doubtful in each partner: a placeholder representative, missing codes, no age band.
-- One row per partner. No flag is NULL. A representative's qualification 00 means none, and is never missing.
-- needs: socios_identificados, reference_domains_enriched

begin;

drop table if exists socios_quality_flags;
create table socios_quality_flags as
select
  s.socio_id,
  s.cnpj_basico,
  s.identificador_de_socio,
  s.cnpj_cpf_do_socio,
  coalesce(s.representante_legal = '***000000**' and s.qualificacao_do_representante_legal = '00', false)
    as representante_is_placeholder,
  s.pais is not null and paises.codigo is null as pais_lookup_missing,
  s.qualificacao_do_socio is not null and socio.codigo is null as qualificacao_socio_lookup_missing,
  coalesce(s.qualificacao_do_representante_legal, '00') <> '00' and representante.codigo is null
    as qualificacao_representante_lookup_missing,
  s.pais is not null and paises_enriched.codigo is null as pais_enriched_lookup_missing,
  s.qualificacao_do_socio is not null and socio_enriched.codigo is null
    as qualificacao_socio_enriched_lookup_missing,
  coalesce(s.qualificacao_do_representante_legal, '00') <> '00' and representante_enriched.codigo is null
    as qualificacao_representante_enriched_lookup_missing,
  coalesce(s.faixa_etaria = '0', false) as faixa_etaria_nao_se_aplica
from socios_identificados as s
left join paises on paises.codigo = s.pais
left join paises_enriched on paises_enriched.codigo = s.pais
left join qualificacoes_socios as socio on socio.codigo = s.qualificacao_do_socio
left join qualificacoes_socios_enriched as socio_enriched on socio_enriched.codigo = s.qualificacao_do_socio
left join qualificacoes_socios as representante on representante.codigo = s.qualificacao_do_representante_legal
left join qualificacoes_socios_enriched as representante_enriched
  on representante_enriched.codigo = s.qualificacao_do_representante_legal;

commit;
