-- The month's quality in numbers: check digits, missing codes, fillers, odd dates and orphan rows.
-- One row per table and measure, with the rows that match it out of the table's total.
-- check_digit_mismatches lists each establishment whose digits are wrong, or whose number is malformed.
-- needs: reference_domains_enriched

begin;

drop table if exists check_digit_mismatches;
create table check_digit_mismatches as
with characters as (
  -- A digit or letter is worth its ASCII code less 48.
  select cnpj_basico, cnpj_ordem, cnpj_dv,
    ascii(substr(cnpj_basico, 1, 1)) - 48 as v1, ascii(substr(cnpj_basico, 2, 1)) - 48 as v2,
    ascii(substr(cnpj_basico, 3, 1)) - 48 as v3, ascii(substr(cnpj_basico, 4, 1)) - 48 as v4,
    ascii(substr(cnpj_basico, 5, 1)) - 48 as v5, ascii(substr(cnpj_basico, 6, 1)) - 48 as v6,
    ascii(substr(cnpj_basico, 7, 1)) - 48 as v7, ascii(substr(cnpj_basico, 8, 1)) - 48 as v8,
    ascii(substr(cnpj_ordem, 1, 1)) - 48 as v9, ascii(substr(cnpj_ordem, 2, 1)) - 48 as v10,
    ascii(substr(cnpj_ordem, 3, 1)) - 48 as v11, ascii(substr(cnpj_ordem, 4, 1)) - 48 as v12
  from estabelecimentos
), sums as (
  select cnpj_basico, cnpj_ordem, cnpj_dv,
    5 * v1 + 4 * v2 + 3 * v3 + 2 * v4 + 9 * v5 + 8 * v6
      + 7 * v7 + 6 * v8 + 5 * v9 + 4 * v10 + 3 * v11 + 2 * v12 as first_sum,
    6 * v1 + 5 * v2 + 4 * v3 + 3 * v4 + 2 * v5 + 9 * v6
      + 8 * v7 + 7 * v8 + 6 * v9 + 5 * v10 + 4 * v11 + 3 * v12 as second_sum
  from characters
), expected as (
  -- A sum's digit is 11 less its remainder by 11, or 0 where that is 10 or 11: sum * 10 % 11 % 10.
  select cnpj_basico, cnpj_ordem, cnpj_dv,
    case when (cnpj_basico || '/' || cnpj_ordem) ~ '^[0-9A-Z]{8}/[0-9A-Z]{4}$' then
      concat(first_sum * 10 % 11 % 10, (second_sum + 2 * (first_sum * 10 % 11 % 10)) * 10 % 11 % 10)
    end as expected_dv
  from sums
)
select * from expected where cnpj_dv is distinct from expected_dv;

drop table if exists quality_report;
create table quality_report as
-- Receita stamps a status with the day of the change, so the newest one dates the month without a clock.
with extraction as (select max(data_situacao_cadastral) as day from estabelecimentos),

companies as not materialized (select cnpj_basico as company from empresas),

-- In each of these, every column but total is a measure.
estabelecimentos_counts as (
  select
    count(*) as total,
    count(*) filter (where uf = 'EX') as abroad,
    count(*) filter (where cep is null) as cep_null,
    count(*) filter (where cep = '00000000') as cep_zero_sentinel,
    count(*) filter (where not cep ~ '^[0-9]{8}$') as cep_malformed,
    count(*) filter (where data_inicio_atividade < date '1900-01-01') as start_before_1900,
    count(*) filter (where data_inicio_atividade > (select day from extraction)) as start_in_future,
    count(*) filter (where data_situacao_cadastral < data_inicio_atividade) as status_before_start,
    count(*) filter (where cnae_fiscal_principal not in (select codigo from cnaes)) as cnae_missing,
    count(*) filter (where municipio not in (select codigo from municipios)) as municipio_missing,
    count(*) filter (where motivo_situacao_cadastral not in (select codigo from motivos)) as motivo_missing,
    count(*) filter (where motivo_situacao_cadastral not in (select codigo from motivos_enriched))
      as motivo_enriched_missing,
    count(*) filter (where pais not in (select codigo from paises)) as pais_missing,
    count(*) filter (where pais not in (select codigo from paises_enriched)) as pais_enriched_missing,
    (select count(*) from check_digit_mismatches) as check_digits_invalid,
    count(*) filter (where company is null) as without_company
  from estabelecimentos left join companies on company = cnpj_basico
),

empresas_counts as (
  select
    count(*) as total,
    count(*) filter (where capital_social is null) as capital_null,
    count(*) filter (where capital_social = 999999999999) as capital_sentinel,
    count(*) filter (where natureza_juridica not in (select codigo from naturezas_juridicas))
      as natureza_missing,
    count(*) filter (where qualificacao_responsavel not in (select codigo from qualificacoes_socios))
      as qualificacao_missing,
    count(*) filter (where qualificacao_responsavel not in (select codigo from qualificacoes_socios_enriched))
      as qualificacao_enriched_missing
  from empresas
),

socios_counts as (
  select
    count(*) as total,
    count(*) filter (where representante_legal = '***000000**' and qualificacao_do_representante_legal = '00')
      as representante_placeholder,
    count(*) filter (where data_entrada_sociedade > (select day from extraction)) as entry_in_future,
    count(*) filter (where pais not in (select codigo from paises)) as pais_missing,
    count(*) filter (where pais not in (select codigo from paises_enriched)) as pais_enriched_missing,
    count(*) filter (where qualificacao_do_socio not in (select codigo from qualificacoes_socios))
      as qualificacao_missing,
    count(*) filter (where qualificacao_do_socio not in (select codigo from qualificacoes_socios_enriched))
      as qualificacao_enriched_missing,
    count(*) filter (where nullif(qualificacao_do_representante_legal, '00') not in (select codigo from qualificacoes_socios))
      as qualificacao_representante_missing,
    count(*) filter (where nullif(qualificacao_do_representante_legal, '00') not in (select codigo from qualificacoes_socios_enriched))
      as qualificacao_representante_enriched_missing,
    count(*) filter (where company is null) as without_company
  from socios left join companies on company = cnpj_basico
),

dados_simples_counts as (
  select
    count(*) as total,
    count(*) filter (where greatest(data_opcao_pelo_simples, data_opcao_pelo_mei) > (select day from extraction))
      as option_in_future,
    count(*) filter (where greatest(data_exclusao_do_simples, data_exclusao_do_mei) > (select day from extraction))
      as exclusion_in_future,
    count(*) filter (where company is null) as without_company
  from dados_simples left join companies on company = cnpj_basico
),

counts (table_name, total, measures) as (
  select 'estabelecimentos', total, to_json(estabelecimentos_counts) from estabelecimentos_counts
  union all select 'empresas', total, to_json(empresas_counts) from empresas_counts
  union all select 'socios', total, to_json(socios_counts) from socios_counts
  union all select 'dados_simples', total, to_json(dados_simples_counts) from dados_simples_counts
)

select table_name, key as measure, cast(cast(value as text) as bigint) as matching, total
from counts cross join json_each(measures)
where key <> 'total'

union all
select 'socios', concat('document_length_', coalesce(length(cnpj_cpf_do_socio), 0)), count(*),
  (select total from socios_counts)
from socios
group by 2

order by table_name, measure;

commit;
