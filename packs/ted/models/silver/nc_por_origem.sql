-- One row per copy of a credit note: its rows in one file or report (origem). One copy of each note counts (contada).
-- repeticoes is how many times the copy repeats each line, or NULL where that cannot be known for certain.
with cruzadas as (
    select
        nc,
        origem,
        valor_celula as valor,
        abs(movimento_liquido_moeda_origem) as movimento,
        {{ code('ptres') }} is null as sem_ptres,
        count(*) over (partition by nc, origem) as da_nota,
        count(*) over (partition by nc, origem, {{ line_columns() }}) as da_linha,
        count(*) over (partition by nc, origem, {{ entry_columns() }}) as do_lancamento,
        count(*) over (partition by nc, origem, {{ line_columns() }}, {{ entry_columns() }}) as do_par
    from {{ ref('nc_tesouro_mir') }}
    where layout = 'cruzado'
),

-- A note of total T, with n lines and m entries, has n * m rows. Their line values add up to m * T
-- and their entries to n * T, which gives m.
estimadas as (
    select
        nc,
        origem,
        cast(round(sqrt(count(*) * abs(sum(valor) / nullif(sum(movimento), 0)))) as integer) as lancamentos
    from cruzadas
    group by nc, origem
),

desfeitas as (
    select
        nc,
        origem,
        case
            -- Every line meets every entry, and both add up to the same total.
            when count(valor + movimento) = count(*)
                and sum(movimento) * lancamentos * lancamentos = count(*) * sum(valor)
                and bool_and(do_par * da_nota = da_linha * do_lancamento)
                and bool_and(da_linha % nullif(lancamentos, 0) = 0 and (do_lancamento * lancamentos) % da_nota = 0)
                and (bool_and(sem_ptres) or not bool_or(sem_ptres))
                then lancamentos
            -- Nothing is crossed: each line meets only an entry of its own value.
            -- Where reports may be mixed, identical rows could be two lines, or two copies of one.
            when bool_and(do_par = da_linha and (movimento is null or abs(valor) is not distinct from movimento))
                and bool_and(do_par = 1 or (movimento is not null and not {{ may_mix_reports() }}))
                then 1
        end as repeticoes
    from cruzadas
    join estimadas using (nc, origem)
    group by nc, origem, lancamentos
),

-- One report has each ledger entry once, so an entry that comes again, with either sign, may be another report's.
misturadas as (
    select distinct nc, origem, true as misturada
    from {{ ref('nc_tesouro_mir') }}
    where layout = 'contabil' and {{ may_mix_reports() }} and {{ code('nc') }} is not null and valor_celula > 0
    group by nc, origem, {{ line_columns() }}, programa_governo, acao_governo, ptres, favorecido_doc, favorecido_municipio
    having count(*) > 1

    union

    -- From 2026, a note with no transfer number can be in both reports.
    -- If all its cells come in identical pairs, they could be equal items, or two copies of the note.
    select nc, origem, true
    from (
        select nc, origem, nc_transferencia, count(*) as vezes
        from {{ ref('nc_tesouro_mir') }}
        where layout = 'celulas' and {{ may_mix_reports() }} and {{ code('nc') }} is not null
        group by nc, origem, dc, ptres, {{ line_columns() }}
    ) as celulas
    group by nc, origem
    having bool_and(vezes % 2 = 0 and {{ code('nc_transferencia') }} is null)
),

copias as (
    select
        nc,
        origem,
        min(relatorio) as relatorio,
        bool_or(layout = 'cruzado') as cruzada,
        -- From 2026 each cell comes once for each side. DESTINO, which has the detailed codes, sorts first.
        min(dc) as dc,
        sum(valor_celula) filter (where dc is null or dc = primeiro_lado) as soma,
        sum(movimento_liquido_moeda_origem) filter (where layout = 'contabil') as saldo
    from (select *, min(dc) over (partition by nc, origem) as primeiro_lado from {{ ref('nc_tesouro_mir') }}) as linhas
    group by nc, origem
),

medidas as (
    select copias.*, case when cruzada then desfeitas.repeticoes when misturada is null then 1 end as repeticoes
    from copias
    left join misturadas using (nc, origem)
    left join desfeitas using (nc, origem)
)

select
    nc,
    origem,
    relatorio,
    cruzada,
    dc,
    repeticoes,
    cast(soma / repeticoes as decimal(15,2)) as valor,
    cast(saldo as decimal(15,2)) as saldo,
    -- Rows with no note number cannot be told to be copies.
    {{ code('nc') }} is null or row_number() over (
        partition by nc
        order by repeticoes is null, cruzada, case relatorio when 'enviadas' then 1 when 'recebidas' then 3 else 2 end, origem
    ) = 1 as contada
from medidas
