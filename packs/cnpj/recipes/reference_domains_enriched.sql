-- The month's reasons, countries and qualifications, plus official codes that it leaves out.
-- One row per code, saying where its description comes from. The month's own row always wins.
-- Countries 008, 009 and 452 occur in the data but not in SERPRO's table, and stay unresolved.

begin;

drop table if exists motivos_enriched;
create table motivos_enriched as
select codigo, descricao, 'receita_monthly' as source_kind, null as source_url,
  false as is_supplemental, 'high' as confidence, null as notes
from motivos
union all
select codigo, descricao, 'serpro_dominio',
  'https://bcadastros.serpro.gov.br/documentacao/dominios/pj/motivo_situacao_cadastral.csv',
  true, confidence, notes
from (
  values
    ('32', 'Inexistente De Fato – Ade/Cosar', 'medium',
      'Disputed: other sources give DECURSO DE PRAZO DE INTERRUPCAO TEMPORARIA.')
) as supplement (codigo, descricao, confidence, notes)
where not exists (select 1 from motivos where motivos.codigo = supplement.codigo);

drop table if exists paises_enriched;
create table paises_enriched as
select codigo, descricao, 'receita_monthly' as source_kind, null as source_url,
  false as is_supplemental, 'high' as confidence, null as notes
from paises
union all
select codigo, descricao, 'serpro_dominio',
  'https://bcadastros.serpro.gov.br/documentacao/dominios/pj/pais.csv',
  true, confidence, notes
from (
  values
    ('015', 'ALAND, ILHAS', 'high', null),
    ('042', 'ANTÁRTICA', 'high', null),
    ('150', 'JERSEY, ILHA DO CANAL', 'medium',
      'The foreign trade table gives Guernsey for this code.'),
    ('151', 'CANÁRIAS, ILHAS', 'high', null),
    ('200', 'CURACAO', 'high', null),
    ('321', 'GUERNSEY', 'high', null),
    ('359', 'MAN, ILHA DE', 'high', null),
    ('367', 'INGLATERRA', 'high', null),
    ('393', 'JERSEY', 'high', null),
    ('449', 'MACEDÔNIA, ANT.REP.IUGOSLAVA', 'high', null),
    ('498', 'MONTENEGRO', 'high', null),
    ('578', 'PALESTINA', 'high', null),
    ('678', 'SAINT KITTS E NEVIS', 'high', null),
    ('693', 'SAO BARTOLOMEU', 'high', null),
    ('699', 'SÃO MARTINHO, ILHA DE (PARTE HOLANDESA)', 'high', null),
    ('737', 'SERVIA', 'high', null),
    ('755', 'SVALBARD E JAN MAYEN', 'high', null),
    ('994', 'A DESIGNAR', 'high',
      'A filler, not a country.')
) as supplement (codigo, descricao, confidence, notes)
where not exists (select 1 from paises where paises.codigo = supplement.codigo);

drop table if exists qualificacoes_socios_enriched;
create table qualificacoes_socios_enriched as
select codigo, descricao, 'receita_monthly' as source_kind, null as source_url,
  false as is_supplemental, 'high' as confidence, null as notes
from qualificacoes_socios
union all
select codigo, descricao, 'receita_ods',
  'https://www.gov.br/receitafederal/pt-br/assuntos/orientacao-tributaria/cadastros/cnpj/tabela-de-qualificacao-do-socio-representante.ods',
  true, confidence, notes
from (
  values
    ('36', 'Gerente-Delegado', 'high',
      'No longer collected.')
) as supplement (codigo, descricao, confidence, notes)
where not exists (select 1 from qualificacoes_socios where qualificacoes_socios.codigo = supplement.codigo);

commit;
