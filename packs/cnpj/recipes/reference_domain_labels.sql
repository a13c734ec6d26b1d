-- Labels for the five code lists that come with no lookup file.
-- One row per code, with its source: Receita's layout document or SERPRO's domain tables.

begin;

drop table if exists portes_empresa;
create table portes_empresa as
select codigo, descricao, 'serpro_dominio' as source_kind,
  'https://bcadastros.serpro.gov.br/documentacao/dominios/pj/porte_empresa.csv' as source_url
from (
  values
    ('01', 'Microempresa'),
    ('03', 'Empresa de Pequeno Porte'),
    ('05', 'Demais')
) as labels (codigo, descricao)
union all
select '00', 'NÃO INFORMADO', 'receita_layout', 'https://www.gov.br/receitafederal/dados/cnpj-metadados.pdf';

drop table if exists situacoes_cadastrais;
create table situacoes_cadastrais as
select codigo, descricao, 'serpro_dominio' as source_kind,
  'https://bcadastros.serpro.gov.br/documentacao/dominios/pj/situacao_cadastral.csv' as source_url
from (
  values
    ('01', 'Nula'),
    ('02', 'Ativa'),
    ('03', 'Suspensa'),
    ('04', 'Inapta'),
    ('05', 'Ativa Não Regular'),
    ('08', 'Baixada')
) as labels (codigo, descricao);

drop table if exists indicadores_matriz_filial;
create table indicadores_matriz_filial as
select codigo, descricao, 'serpro_dominio' as source_kind,
  'https://bcadastros.serpro.gov.br/documentacao/dominios/pj/indicador_matriz.csv' as source_url
from (
  values
    (1, 'Matriz'),
    (2, 'Filial')
) as labels (codigo, descricao);

drop table if exists identificadores_socio;
create table identificadores_socio as
select codigo, descricao, 'receita_layout' as source_kind,
  'https://www.gov.br/receitafederal/dados/cnpj-metadados.pdf' as source_url
from (
  values
    ('1', 'Pessoa Jurídica'),
    ('2', 'Pessoa Física'),
    ('3', 'Estrangeiro')
) as labels (codigo, descricao);

drop table if exists faixas_etarias;
create table faixas_etarias as
select codigo, descricao, 'receita_layout' as source_kind,
  'https://www.gov.br/receitafederal/dados/cnpj-metadados.pdf' as source_url
from (
  values
    ('0', 'Não se aplica'),
    ('1', '0 a 12 anos'),
    ('2', '13 a 20 anos'),
    ('3', '21 a 30 anos'),
    ('4', '31 a 40 anos'),
    ('5', '41 a 50 anos'),
    ('6', '51 a 60 anos'),
    ('7', '61 a 70 anos'),
    ('8', '71 a 80 anos'),
    ('9', 'Maiores de 80 anos')
) as labels (codigo, descricao);

commit;
