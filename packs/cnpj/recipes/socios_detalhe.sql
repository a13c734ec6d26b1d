-- Each partner as delivered, with every code's description.
-- One row per partner, even one whose codes the month lacks.
-- needs: socios_identificados, reference_domains_enriched, reference_domain_labels

begin;

drop table if exists socios_detalhe;
create table socios_detalhe as
select
  s.socio_id,
  s.cnpj_basico,
  s.identificador_de_socio,
  identificador.descricao as identificador_de_socio_descricao,
  s.nome_socio,
  s.cnpj_cpf_do_socio,
  s.qualificacao_do_socio,
  qualificacao.descricao as qualificacao_do_socio_descricao,
  s.data_entrada_sociedade,
  s.pais,
  pais.descricao as pais_descricao,
  s.representante_legal,
  s.nome_do_representante,
  s.qualificacao_do_representante_legal,
  representante.descricao as qualificacao_do_representante_legal_descricao,
  s.faixa_etaria,
  faixa.descricao as faixa_etaria_descricao
from socios_identificados as s
left join identificadores_socio as identificador on identificador.codigo = s.identificador_de_socio
left join qualificacoes_socios_enriched as qualificacao on qualificacao.codigo = s.qualificacao_do_socio
left join paises_enriched as pais on pais.codigo = s.pais
left join qualificacoes_socios_enriched as representante on representante.codigo = s.qualificacao_do_representante_legal
left join faixas_etarias as faixa on faixa.codigo = s.faixa_etaria;

commit;
