-- The partners, each with a unique socio_id that lasts from month to month.
-- One row per row of socios. The id is the MD5 of company, partner type, document, name and entry date,
-- with the row's number among those that share all five.

begin;

drop table if exists socios_identificados;
create table socios_identificados as
with partners as (
  -- Letter case and the spelling of dates depend on the server's settings, so the id uses neither.
  select *,
    concat(cnpj_basico, '|', identificador_de_socio, '|', cnpj_cpf_do_socio, '|', nome_socio, '|',
      data_entrada_sociedade - date '1970-01-01') as who,
    concat(qualificacao_do_socio, '|', pais, '|', representante_legal, '|', nome_do_representante, '|',
      qualificacao_do_representante_legal, '|', faixa_etaria) as details
  from socios
)
select
  md5(concat(who, '|', row_number() over (partition by who order by details collate "C")))::uuid as socio_id,
  cnpj_basico,
  identificador_de_socio,
  nome_socio,
  cnpj_cpf_do_socio,
  qualificacao_do_socio,
  data_entrada_sociedade,
  pais,
  representante_legal,
  nome_do_representante,
  qualificacao_do_representante_legal,
  faixa_etaria
from partners;

commit;
