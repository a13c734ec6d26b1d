-- Every bronze movement, with its plan and the rule that found it (metodo), or the reason why it has none (motivo).
-- The first rule that gives an answer wins. An answer is a transfer number, or "plano 20" for a plan without one;
-- answers that disagree are joined by a comma, and so match nothing in the bridge.
{% set agreed = "coalesce(" ~ sole('resposta') ~ ", min(resposta) || ',' || max(resposta))" %}

with referencias as materialized (
    select * from {{ ref('empenhos_referencias') }}
),

ponte as materialized (
    select * from {{ ref('num_transf_n_plano_acao') }}
),

-- (f) A cited NC that favours the commitment's UG.
por_nc as materialized (
    select orgao_id, nc, {{ agreed }} as resposta
    from (
        select citada.orgao_id, citada.nc, coalesce(plano.num_transf, 'plano ' || nota.id_plano_acao) as resposta
        from (
            select orgao_id, nc, unnest(string_to_array(nc, ',')) as numero
            from (select distinct orgao_id, nc from referencias where nc is not null) as citacoes
        ) as citada
        join {{ ref('notas_de_credito_ted') }} as nota
            on nota.cd_ug_favorecida_nota = citada.orgao_id and nota.tx_numero_nota = citada.numero
        left join (select plano_acao, {{ sole('num_transf') }} as num_transf from ponte group by plano_acao) as plano
            on plano.plano_acao = nota.id_plano_acao
    ) as respostas
    group by orgao_id, nc
),

-- (a) to (f): what the row itself says.
proprias as not materialized (
    select
        referencias.*,
        case
            when not sem_vinculo then coalesce(na_descricao, na_fonte, na_informacao, na_observacao, por_nc.resposta)
        end as resposta
    from referencias
    left join por_nc using (orgao_id, nc)
),

-- (g) The other rows of the same commitment.
por_empenho as materialized (
    select ne_ccor, {{ agreed }} as resposta
    from proprias
    where resposta is not null and ne is not null
    group by ne_ccor
),

-- (h) The rows of the same UG with the same short TED number. One without a year matches that number of any year.
por_numero_ted as materialized (
    select orgao_id, numero as numero_ted_normalizado, {{ agreed }} as resposta
    from (
        select
            orgao_id,
            unnest(array[numero_ted_normalizado, split_part(numero_ted_normalizado, '/', 1)]) as numero,
            coalesce(proprias.resposta, por_empenho.resposta) as resposta
        from proprias
        left join por_empenho using (ne_ccor)
        where not sem_vinculo and numero_ted_normalizado not like '%,%'
    ) as respostas
    group by orgao_id, numero
),

-- (i) The commitment of origin, by its own answer from the rules above.
por_origem as (
    select citada.ne_ccor, {{ agreed }} as resposta
    from (
        select distinct ne_ccor, unnest(string_to_array(empenho_de_origem, ',')) as numero
        from referencias
        where empenho_de_origem is not null and ne is not null and not sem_vinculo
    ) as citada
    join (
        select orgao_id || '/' || ne as numero, coalesce(por_empenho.resposta, por_numero_ted.resposta) as resposta
        from referencias
        left join por_empenho using (ne_ccor)
        left join por_numero_ted using (orgao_id, numero_ted_normalizado)
        where not sem_vinculo
    ) as origem using (numero)
    group by citada.ne_ccor
),

respondidas as (
    select
        proprias.*,
        case
            when not sem_vinculo
                then coalesce(proprias.resposta, por_empenho.resposta, por_numero_ted.resposta, por_origem.resposta)
        end as referencia,
        case
            when sem_vinculo then null
            when na_descricao is not null then 'descricao'
            when na_fonte is not null then 'fonte'
            when na_informacao is not null then 'info_complementar'
            when na_observacao is not null then 'doc_observacao'
            when proprias.resposta is not null then 'nota_de_credito'
            when por_empenho.resposta is not null then 'mesmo_empenho'
            when por_numero_ted.resposta is not null then 'numero_ted'
            when por_origem.resposta is not null then 'empenho_de_origem'
        end as metodo
    from proprias
    left join por_empenho using (ne_ccor)
    left join por_numero_ted using (orgao_id, numero_ted_normalizado)
    left join por_origem using (ne_ccor)
)

select
    {{ commitment_columns() }},
    ne,
    orgao_id,
    nc,
    case when referencia not like '%,%' and referencia not like 'plano %' then referencia end as num_transf,
    case
        when referencia like 'plano %' and referencia not like '%,%' then cast(substr(referencia, 7) as integer)
        else ponte.plano_acao
    end as plano_acao,
    numero_ted_normalizado,
    referencia,
    metodo,
    case
        when sem_vinculo then 'sem_vinculo'
        when coalesce(referencia, numero_ted_normalizado) like '%,%' then 'ambiguo'
        when referencia is null then 'sem_referencia'
        when ponte.planos_em_conflito is not null then 'conflito'
        when ponte.plano_acao is null and referencia not like 'plano %' then 'numero_desconhecido'
    end as motivo
from respondidas
left join ponte on ponte.num_transf = respondidas.referencia
