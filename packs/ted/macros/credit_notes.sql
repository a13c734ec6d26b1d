{#- Stacks the raw tables of one kind of report, each row with its table's name. Any of them may be missing. -#}
{% macro read_reports(relations, columns) -%}
    {%- for relation in relations %}
    select *, '{{ relation.identifier }}' as tabela
    from ({{ read_raw(relation, columns, optional=true, is_report=true) }}) as raw
    {{ 'union all' if not loop.last }}
    {%- endfor -%}
{%- endmacro %}

{#- Whether a row is from the sent or the received report, if its column or its file's name says. -#}
{% macro report_kind() -%}
    case
        when lower(coalesce(relatorio, arquivo)) like '%recebid%' then 'recebidas'
        when lower(coalesce(relatorio, arquivo)) like '%enviad%' then 'enviadas'
    end
{%- endmacro %}

{#- In the crossed layout, the columns that come from the note's line, and those that come from the ledger entry. -#}
{% macro line_columns() -%}
    nc_transferencia, nc_evento, nc_fonte_recursos, nc_ug_responsavel, nc_natureza_despesa, nc_plano_interno, valor_celula
{%- endmacro %}

{% macro entry_columns() -%}
    programa_governo, acao_governo, ptres, favorecido_doc, movimento_liquido_moeda_origem
{%- endmacro %}

{#- Fails the model that would sum a note whose crossing cannot be undone, and warns when there is no note at all. -#}
{% macro check_credit_notes(copies) -%}
    {%- if execute and flags.WHICH in ('build', 'run') -%}
        {%- set uncertain = 'filter (where contada and repeticoes is null)' -%}
        {%- set found = run_query('select count(*) as notes, count(*) ' ~ uncertain ~ ' as uncertain, min(nc) ' ~ uncertain
            ~ ' as example from ' ~ copies).rows[0] -%}
        {%- if found[0] == 0 -%}
            {%- do exceptions.warn('There are no credit notes, so orcamento_recebido and orcamento_devolvido are NULL for every plan. '
                ~ 'Save their reports in data/nc_tesouro_pre_2026 and data/nc_tesouro_pos__2026.') -%}
        {%- elif found[1] > 0 -%}
            {%- do exceptions.raise_compiler_error('The report up to 2025 repeats each line of a credit note for each of its ledger entries, '
                ~ 'and this cannot be undone for certain in ' ~ found[1] ~ ' note(s), such as ' ~ found[2] ~ '. '
                ~ 'Export the ledger layout instead: keep "NC", "NC - Transferência" and "Movim. Líquido - Moeda Origem", '
                ~ 'and leave out "NC - Valor Linha", "NC - Evento" and the other "NC - " attributes. '
                ~ 'In ' ~ copies.schema ~ '.' ~ copies.identifier ~ ', these notes have no repeticoes.') -%}
        {%- endif -%}
    {%- endif -%}
{%- endmacro %}
