-- The secondary activities, one to a row.
-- One row per establishment and listed code. Repeats, and codes that cnaes lacks, are kept.

begin;

drop table if exists cnae_secundaria_exploded;
create table cnae_secundaria_exploded as
select cnpj_basico, cnpj_ordem, cnpj_dv, cnpj, trim(listed) as cnae_codigo
from (
  select cnpj_basico, cnpj_ordem, cnpj_dv, cnpj_basico || cnpj_ordem || cnpj_dv as cnpj,
    unnest(string_to_array(cnae_fiscal_secundaria, ',')) as listed
  from estabelecimentos
  where cnae_fiscal_secundaria is not null
) as exploded
where trim(listed) <> '';

commit;
