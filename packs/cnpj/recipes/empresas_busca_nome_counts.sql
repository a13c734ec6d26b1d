-- How many active head offices there are by state, by town and by main activity.
-- One row per kind and group. Columns that a kind does not use are NULL, and a NULL code is a group of its own.
-- needs: empresas_busca_nome

begin;

drop table if exists empresas_busca_nome_counts;
create table empresas_busca_nome_counts as
select
  case
    when grouping(municipio_codigo) = 0 then 'uf_municipio'
    when grouping(cnae_fiscal_principal) = 0 then 'uf_cnae'
    else 'uf'
  end as kind,
  uf,
  municipio_codigo,
  municipio_nome,
  cnae_fiscal_principal,
  count(*) as total
from empresas_busca_nome
group by grouping sets ((uf), (uf, municipio_codigo, municipio_nome), (uf, cnae_fiscal_principal));

commit;
