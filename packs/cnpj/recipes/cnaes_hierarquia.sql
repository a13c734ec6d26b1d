-- Each activity's section, division, group and class in CNAE 2.3.
-- One row per row of cnaes. The sections are IBGE's (Resolução CONCLA 2/2018).

begin;

drop table if exists cnaes_hierarquia;
create table cnaes_hierarquia as
select
  codigo,
  descricao,
  secao,
  substr(codigo, 1, 2) as divisao,
  substr(codigo, 1, 3) as grupo,
  substr(codigo, 1, 4) || '-' || substr(codigo, 5, 1) as classe
from cnaes
left join (
  values
    ('A', '01', '03'), ('B', '05', '09'), ('C', '10', '33'), ('D', '35', '35'), ('E', '36', '39'),
    ('F', '41', '43'), ('G', '45', '47'), ('H', '49', '53'), ('I', '55', '56'), ('J', '58', '63'),
    ('K', '64', '66'), ('L', '68', '68'), ('M', '69', '75'), ('N', '77', '82'), ('O', '84', '84'),
    ('P', '85', '85'), ('Q', '86', '88'), ('R', '90', '93'), ('S', '94', '96'), ('T', '97', '97'),
    ('U', '99', '99')
) as secoes (secao, first_division, last_division)
  on substr(codigo, 1, 2) between first_division and last_division
  and codigo <> '8888888' -- a filler, which would fall in Q
order by codigo;

commit;
